"""Diagnostics as text that points at the line, and as JSON."""

import re
from collections.abc import Sequence
from functools import cache

from gddc.model.diagnostics import LINE_BREAK, Diagnostic, Span
from gddc.model.sources import Sources
from gddc.model.text import decode, one_line, printable

_WIDEST_LINE = 160


def as_json(found: Diagnostic) -> dict[str, object]:
    return {
        "severity": found.severity,
        "code": found.code,
        **_place(found.span),
        "message": found.message,
        "help": found.help,
        "related": [{**_place(note.span), "message": note.message} for note in found.notes],
    }


def as_annotation(found: Diagnostic, prefix: str) -> str:
    """A diagnostic as a workflow command, which GitHub shows on its line in the pull request."""
    span = found.span
    file = re.sub("[%:,]", lambda char: f"%{ord(char[0]):02X}", one_line(prefix + span.file))
    lines = (found.message, f"help: {found.help}")
    text = "%0A".join(one_line(line).replace("%", "%25") for line in lines)
    place = f"file={file},line={span.line},col={span.column}"
    return f"::{found.severity} {place},title={found.code}::{text}"


def _place(span: Span) -> dict[str, object]:
    return {"file": span.file, "line": span.line, "column": span.column}


def as_text(diagnostics: Sequence[Diagnostic], sources: Sources) -> str:
    @cache
    def lines_of(file: str) -> list[str]:
        return LINE_BREAK.split(decode(sources.files.get(file, b""), "replace"))

    def excerpt(span: Span, label: str, margin: int) -> list[str]:
        lines, gutter = lines_of(span.file), " " * margin
        source = lines[span.line - 1] if span.line <= len(lines) else ""
        skipped = max(span.column - _WIDEST_LINE + 40, 0)
        start = span.column - 1
        end = start + min(span.width, _WIDEST_LINE)
        before, marked, after = (
            printable(part).replace("\t", " ")
            for part in (source[skipped:start], source[start:end], source[end : end + _WIDEST_LINE])
        )
        carets = "^" * max(min(len(marked), _WIDEST_LINE - len(before)), 1)
        return [
            f"{gutter}--> {one_line(span.file)}:{span.line}:{span.column}",
            f"{gutter} |",
            f"{span.line:>{margin}} | {(before + marked + after)[:_WIDEST_LINE]}".rstrip(),
            f"{gutter} | {' ' * len(before)}{carets} {one_line(label)}".rstrip(),
        ]

    blocks = []
    for found in diagnostics:
        last_line = max([found.span.line, *(note.span.line for note in found.notes)])
        margin = 1 + len(str(last_line))
        heading = f"{found.severity}[{found.code}]: {one_line(found.message)}"
        block = [heading, *excerpt(found.span, "", margin)]
        for note in found.notes:
            block += excerpt(note.span, note.message, margin)
        blocks.append("\n".join([*block, f"{' ' * margin} = help: {one_line(found.help)}", ""]))
    return "\n".join(blocks)
