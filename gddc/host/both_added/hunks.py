"""Resolves the hunks of a conflict that are only insertions. It takes text, and does no I/O."""

import re
from collections import Counter
from collections.abc import Callable

from gddc.host.both_added.names import indent_of, names_defined, outermost_indent

MARKER_SIZE = 61
"""Longer than git's usual 7, which is also the length of the line under `Changes`."""

Lines = list[str]
_HUNK = re.compile(
    r"^<{N} .*?\n(.*?)^\|{N} .*?\n(.*?)^={N}\r?\n(.*?)^>{N} .*?\n".replace("N", str(MARKER_SIZE)),
    re.MULTILINE | re.DOTALL,
)
_DECORATOR = ("@", "#[")


def resolved(path: str, marked: str, withdrawn: Callable[[], Counter[str]]) -> str | None:
    """The text with no conflict left, or None. `marked` has its conflicts in diff3 style.

    `withdrawn` gives the lines that work added to this file before it was reverted or blocked.
    """
    parts = _HUNK.split(marked)
    text = parts[0]
    for at in range(1, len(parts), 4):
        earlier, base, later = map(lines_of, parts[at : at + 3])
        sides = (earlier, later) if not base else _without(base, earlier, later, withdrawn())
        if sides is None or (both := _joined(path, *sides)) is None:
            return None
        text += "".join(both) + parts[at + 3]
    return text


def lines_of(text: str) -> Lines:
    """Git's lines, which end only at a line feed."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _without(
    block: Lines, earlier: Lines, later: Lines, withdrawn: Counter[str]
) -> tuple[Lines, Lines] | None:
    """Both sides, less a block that one of them has taken out and the other still has whole."""
    if Counter(block) - withdrawn:
        return None
    in_earlier, in_later = _index(block, earlier), _index(block, later)
    if in_earlier is None and in_later is not None:
        return earlier, later[:in_later] + later[in_later + len(block) :]
    if in_later is None and in_earlier is not None:
        return earlier[:in_earlier] + earlier[in_earlier + len(block) :], later
    return None


def _joined(path: str, earlier: Lines, later: Lines) -> Lines | None:
    short, long = sorted((earlier, later), key=len)
    is_level = outermost_indent(short) == outermost_indent(long)
    if is_level and re.search(r"\w", "".join(short)) and _index(short, long) is not None:
        return long  # as when a person has merged the work already
    if names_defined(path, earlier) & names_defined(path, later):
        return None
    orders = ((earlier, later), (later, earlier))
    return next((first + second for first, second in orders if _may_follow(first, second)), None)


def _may_follow(first: Lines, second: Lines) -> bool:
    """Whether neither block would be cut off from the lines that it belongs to."""
    upper, lower = ([line for line in block if line.strip()] for block in (first, second))
    if not (upper and lower):
        return True
    continues_what_is_above = indent_of(lower[0]) > outermost_indent(upper)
    decorates = [block[-1].lstrip().startswith(_DECORATOR) for block in (upper, lower)]
    return not continues_what_is_above and decorates != [True, False]


def _index(block: Lines, lines: Lines) -> int | None:
    whole = "\n" + "".join(lines)
    at = whole.find("\n" + "".join(block))
    return None if at < 0 else whole.count("\n", 0, at)
