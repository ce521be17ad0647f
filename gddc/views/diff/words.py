"""Marks the words in which a changed line differs from the line in its place."""

import re
from difflib import SequenceMatcher
from itertools import accumulate, groupby

from gddc.views.diff.colours import Piece

_WORD = re.compile(r"\w+|\s+|.")
_LONGEST_LINE = 400
_LEAST_LIKENESS = 0.5


def with_changes_marked(line: list[Piece], other: list[Piece]) -> list[Piece]:
    """Lines that have little in common are left as they are, since all would be marked."""
    own, theirs = ("".join(text for text, _ in each) for each in (line, other))
    if max(len(own), len(theirs)) > _LONGEST_LINE:
        return line
    words = _WORD.findall(own)
    starts = [0, *accumulate(map(len, words))]
    is_changed = [True] * len(own)
    for at, _, size in SequenceMatcher(None, words, _WORD.findall(theirs)).get_matching_blocks():
        is_changed[starts[at] : starts[at + size]] = [False] * (starts[at + size] - starts[at])
    kept = sum(
        not (changed or char.isspace()) for char, changed in zip(own, is_changed, strict=True)
    )
    if 2 * kept < _LEAST_LIKENESS * len("".join((own + theirs).split())):
        return line
    names = (name for text, name in line for _ in text)
    styled = zip(own, zip(names, is_changed, strict=True), strict=True)
    return [
        ("".join(char for char, _ in chars), f"{name} changed".strip() if changed else name)
        for (name, changed), chars in groupby(styled, lambda each: each[1])
    ]
