"""Turns a source file's bytes into text, or says why it cannot be read."""

import re

from gddc.model import limits
from gddc.model.diagnostics import Report, Span
from gddc.model.text import decode

_CONFLICT_MARKER = re.compile(r"^<{7} ", re.MULTILINE)


def source_text(path: str, data: bytes, report: Report) -> str | None:
    if len(data) > limits.FILE_BYTES:
        message = f"this file is past the limit of {limits.FILE_BYTES:,} bytes"
        report.error("limit", Span(path), message, "move long text to a file in the work repo")
        return None
    try:
        text = decode(data)
    except UnicodeDecodeError as error:
        span = Span(path, data.count(b"\n", 0, error.start) + 1)
        report.error("encoding", span, "this file is not UTF-8 or UTF-16", "save it as UTF-8")
        return None
    if "<<<<<<< " in text and (marker := _CONFLICT_MARKER.search(text)):
        span = Span(path, text.count("\n", 0, marker.start()) + 1, 1, 7)
        message = "this file has merge-conflict markers"
        report.error("conflict-marker", span, message, "keep one side and delete the markers")
        return None
    return text
