"""A located problem in the graph or the rules."""

import re
from collections.abc import Collection
from typing import Literal

from gddc.model.base import Frozen

LINE_BREAK = re.compile("\r\n|[\n\r\x85\u2028\u2029]")
"""What ends a line, as YAML counts them."""

Severity = Literal["error", "warning"]


class Span(Frozen):
    """A place in a source file. Lines and columns count from 1."""

    file: str
    line: int = 1
    column: int = 1
    width: int = 1


class Note(Frozen):
    """Another place that takes part in a problem."""

    span: Span
    message: str


class Diagnostic(Frozen):
    severity: Severity
    code: str
    span: Span
    message: str
    help: str
    notes: tuple[Note, ...] = ()


class Report:
    """Collects diagnostics, so that one pass can show them all."""

    def __init__(self) -> None:
        self._found: dict[Diagnostic, None] = {}

    def error(self, code: str, span: Span, message: str, help: str, *notes: Note) -> None:
        self._found[Diagnostic("error", code, span, message, help, notes)] = None

    def warn(self, code: str, span: Span, message: str, help: str, *notes: Note) -> None:
        self._found[Diagnostic("warning", code, span, message, help, notes)] = None

    def __len__(self) -> int:
        return len(self._found)

    def without_warnings_in(self, files: Collection[str]) -> Report:
        copy = Report()
        kept = (d for d in self._found if d.severity == "error" or d.span.file not in files)
        copy._found = dict.fromkeys(kept)
        return copy

    def files_with_errors(self) -> set[str]:
        return {found.span.file for found in self._found if found.severity == "error"}

    def sorted(self) -> tuple[Diagnostic, ...]:
        """The diagnostics by place, warnings first, so that the errors stay on the screen."""
        return tuple(
            sorted(
                self._found,
                key=lambda d: (d.severity == "error", d.span.file, d.span.line, d.span.column),
            )
        )
