"""Parses one YAML file into a tree that keeps positions and text as typed."""

import operator
import re

import yaml

from gddc.compiler.source_text import report_unreadable
from gddc.model import limits
from gddc.model.diagnostics import LINE_BREAK, Report, Span
from gddc.model.text import quoted

_TOO_DEEP = f"this is nested past the limit of {limits.NESTING} levels"
_TOO_LARGE = f"aliases expand this file past the limit of {limits.FILE_BYTES:,} bytes"
_FLATTEN = "write the values out as plain lists, and split a node this large"
_ANCHOR = re.compile(r"(?<![^\s\[{,])&[\w-]")
_VALUE = re.compile(r"(\s*(?:- +)*(?:[\w-]+: +)?)(\S.*)")
_UNQUOTED_STAR = re.compile(r"(?<![^\s\[,])\*[^\s,\]]*")


class _Untagged(yaml.CBaseLoader):
    """gddc reads no tags. Builtins in place of its hooks save three Python calls a value."""

    descend_resolver = staticmethod(operator.is_)  # type: ignore[assignment]
    ascend_resolver = tuple  # type: ignore[assignment]
    resolve = slice  # type: ignore[assignment]


def parse(path: str, text: str, report: Report) -> yaml.MappingNode | None:
    """The file's one mapping, or None after a diagnostic."""
    try:
        if past := _past_limits(path, text):
            report.error("limit", *past, _FLATTEN)
            return None
        documents = [doc for doc in yaml.compose_all(text, _Untagged) if doc.value != ""]
    except yaml.MarkedYAMLError as error:
        span, message, remedy = _explain(path, LINE_BREAK.split(text), error)
        if "nesting depth" in message:  # libyaml looks ahead, and may reach its own limit first
            report.error("limit", span, _TOO_DEEP, _FLATTEN)
        else:
            report_unreadable("yaml-syntax", text, span, message, remedy, report)
        return None
    except yaml.reader.ReaderError as error:
        before = LINE_BREAK.split(text.encode()[: error.position].decode(errors="ignore"))
        span = Span(path, len(before), len(before[-1]) + 1)
        report.error("yaml-syntax", span, "YAML allows no control character here", "delete it")
        return None
    if len(documents) > 1:
        message = "this file has a second document"
        report.error("yaml-syntax", span_of(path, documents[1]), message, "give it its own file")
        return None
    if not documents:
        top = yaml.Mark(path, 0, 0, 0, None, 0)
        return yaml.MappingNode("", [], top, top)
    if isinstance(documents[0], yaml.MappingNode):
        return documents[0]
    message = "this file is not a set of `key: value` lines"
    span = span_of(path, documents[0])
    report_unreadable("wrong-type", text, span, message, "give each line a key", report)
    return None


def span_of(path: str, node: yaml.Node) -> Span:
    start, end = node.start_mark, node.end_mark
    width = end.column - start.column if end.line == start.line else 1
    return Span(path, start.line + 1, start.column + 1, max(width, 1))


def last_leaf(node: yaml.Node) -> yaml.Node:
    """The last value in a block, which shows where it ends. Its own end mark lies further on."""
    while isinstance(node, yaml.CollectionNode) and node.value and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return node


def _past_limits(path: str, text: str) -> tuple[Span, str] | None:
    """Finds too deep nesting or too large aliases, without recursion. Most files need no look."""
    brackets = text.count("[") + text.count("{")
    blocks = text.count("-") + text.count("?") + text.count(":")
    if brackets < limits.NESTING and blocks < 500 and not ("&" in text and _ANCHOR.search(text)):
        return None
    size = 0
    anchors: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, yaml.CBaseLoader):
        if isinstance(event, yaml.ScalarEvent):
            anchors[event.anchor] = len(event.value) + 1
            size += len(event.value) + 1
        elif isinstance(event, yaml.AliasEvent):
            size += anchors.get(event.anchor, 0)
        elif isinstance(event, yaml.CollectionStartEvent):
            anchors[event.anchor] = limits.FILE_BYTES  # an alias inside its anchor never ends
            opened.append((event.anchor, size))
            size += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, size_before = opened.pop()
            anchors[anchor] = size - size_before
        if len(opened) > limits.NESTING or size > limits.FILE_BYTES:
            mark = event.start_mark
            span = Span(path, mark.line + 1, mark.column + 1) if mark else Span(path)
            return span, _TOO_LARGE if size > limits.FILE_BYTES else _TOO_DEEP
    return None


def _explain(path: str, lines: list[str], error: yaml.MarkedYAMLError) -> tuple[Span, str, str]:
    """The place, the cause and the remedy of a syntax error, in the words of who typed it."""
    mark = error.problem_mark or error.context_mark
    number, column = (mark.line, mark.column) if mark else (0, 0)
    line = lines[number] if number < len(lines) else ""
    # libyaml ends a last line that has no line break, and may then point below it.
    place = min((number, column), (len(lines) - 1, len(lines[-1])))
    span = Span(path, place[0] + 1, place[1] + 1)
    problem = error.problem or "invalid YAML"
    if "\t" in line[: column + 1] or "tab" in problem:
        return span, "YAML does not allow a tab here", "indent with spaces"
    if "alias" in f"{error.context} {problem}" and (star := _UNQUOTED_STAR.search(line)):
        message = f"YAML reads the unquoted `{star[0]}` as an alias"
        return span, message, f"quote it: {quoted(star[0])}"
    value = _VALUE.match(line)
    if value and column >= len(value[1]):
        remedy = f"quote the text: {(value[1] + quoted(value[2].rstrip())).strip()}"
        if "mapping values" in problem and value[1].strip():
            return span, "a colon in unquoted text makes this YAML invalid", remedy
        if "mapping values" in problem:
            message = "a colon on an indented line makes this YAML invalid"
            return span, message, "line a key up with its siblings; quote text that has a colon"
        if value[1].strip() and not value[2].startswith(("[", "{")):
            return span, f"this is not valid YAML: {problem}", remedy
    begun = error.context_mark
    where = f" of what starts on line {begun.line + 1}" if begun else ""
    remedy = f"check the indent, quotes and brackets{where}"
    return span, f"this is not valid YAML: {problem}", remedy
