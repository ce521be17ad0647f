"""Finds the names and keys that a block of lines defines. It knows shapes, and no grammar.

A false find costs a Builder's round, and a miss leaves the matter to the checks.
"""

import re
from collections.abc import Iterator, Sequence

_PROSE = re.compile(
    r"(?i)\.(md|markdown|rst|adoc)$|(^|/)(change|news|history|release)[\w-]*(\.txt)?$"
)
_MODIFIERS = (
    r"(?:(?:export|default|pub(?:\(\w+\))?|public|private|protected|static|async|final) +)*"
)
_KEYWORDS = (
    "def|class|function|fn|func|fun|struct|enum|interface|trait|type|mod|module|const|let|var|val"
    "|#define"
)
_IN_CODE = (
    rf"{_MODIFIERS}(?:{_KEYWORDS})\*? +((?:\([^)]*\) *)?[\w$.]+)",
    r"(?:test|it|describe)(?:\.\w+)* *\(? *[\"'`](.*)[\"'`]",
    r"(?!if|for|while|switch|catch|with)(?:[\w$<>\[\]*]+ +)*\*?([\w$]+) *\([^(]*\)[^(=]*\{$",
    r"[\"']([^\"']+)[\"'] *(?::|=>?)",
    r"(?!else|try|finally|except)((?:case +)?[\w.\"'/-]+):(?: |$)",
    r"(\[[^\[\]]+\])$",
    r"((?:import|use) .*)",
    r"(?:export +)?([\w.-]+) *[:?]?=(?![=>])",
    r"[\"']?([\w.-]+)(?:\[.*\])? *[=<>~]=",  # a pinned requirement
)
_IN_PROSE = (r"#+ +(.*)", r"(\[[^\]]+\]): ")
_FROM_IMPORT = re.compile(r"from \S+ import (.*)")
_UNDERLINE = re.compile(r"([=~^-])\1{2,}")


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip(" \t"))


def outermost_indent(lines: Sequence[str]) -> int:
    return min((indent_of(line) for line in lines if line.strip()), default=0)


def names_defined(path: str, lines: Sequence[str]) -> set[str]:
    """Only its outermost lines count: two new tests may each have a `result` of their own."""
    depth = outermost_indent(lines)
    outer = [line.strip() for line in lines if line.strip() and indent_of(line) == depth]
    return set(_in_prose(outer) if _PROSE.search(path) else _in_code(outer))


def _in_prose(lines: list[str]) -> Iterator[str]:
    for line, below in zip(lines, [*lines[1:], ""], strict=False):
        yield from [line] if _UNDERLINE.fullmatch(below) else _first_match(_IN_PROSE, line)


def _in_code(lines: list[str]) -> Iterator[str]:
    is_in_a_table = False
    for line in lines:
        is_heading = line.startswith("[") and line.endswith("]")
        if imported := _FROM_IMPORT.match(line):
            yield from re.findall(r"(\w+) *(?:[,)]|$)", imported[1])
        elif is_heading or not is_in_a_table:  # the keys under a new table are its own
            yield from _first_match(_IN_CODE, line)
        is_in_a_table |= is_heading


def _first_match(shapes: Sequence[str], line: str) -> list[str]:
    return next(([found[1]] for shape in shapes if (found := re.match(shape, line[:500]))), [])
