"""Turns a source file's bytes into text, or says why it cannot be read."""

import re

from gddc.model import limits
from gddc.model.diagnostics import LINE_BREAK, Report, Span
from gddc.model.text import UnreadableError, saved_text

_PASTED = (
    (re.compile("^```.*"), "a Markdown fence", "delete the fence lines"),
    (re.compile("(?:^|(?<=[-:= ]))\xa0|\xa0(?==)"), "a no-break space", "type a plain space"),
    (re.compile("(?<== )[\u201c\u2018]"), "a curly quote", "type straight quotes"),
)


def source_text(path: str, data: bytes, report: Report) -> str | None:
    if len(data) > limits.FILE_BYTES:
        message = f"this file is past the limit of {limits.FILE_BYTES:,} bytes"
        report.error("limit", Span(path), message, "move long text to a file in the work repo")
        return None
    try:
        return saved_text(data)
    except UnreadableError as error:
        width = 7 if error.code == "conflict-marker" else 1
        report.error(error.code, Span(path, error.line, 1, width), str(error), error.help)
        return None


def report_unreadable(
    code: str, text: str, span: Span, message: str, help: str, report: Report
) -> None:
    """Reports a syntax error, or the slip of copy and paste that caused it."""
    lines = LINE_BREAK.split(text)
    for number in (span.line, span.line - 1):
        for slip, cause, remedy in _PASTED if 0 < number <= len(lines) else ():
            if found := slip.search(lines[number - 1]):
                at = Span(span.file, number, found.start() + 1, len(found[0]))
                report.error(code, at, f"this line has {cause}", remedy)
                return
    report.error(code, span, message, help)
