"""Typed, located access to the keys of a YAML mapping. Scalars stay text as typed."""

import re
from collections.abc import Collection, Mapping
from functools import cached_property, lru_cache

from yaml import MappingNode, Node, ScalarNode, SequenceNode

from gddc.compiler import yaml_file
from gddc.compiler.source_text import source_text
from gddc.model.base import Frozen
from gddc.model.diagnostics import LINE_BREAK, Note, Report, Span
from gddc.model.text import nearest, quoted

_NULLS = frozenset(("", "~", "null", "Null", "NULL"))
_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Located(Frozen):
    text: str
    span: Span


class Document:
    """One YAML file, which gives the text and the position of each of its values."""

    def __init__(self, path: str, text: str, report: Report) -> None:
        self.path, self.report, self._text = path, report, text
        self._may_swallow = "!" in text or "&" in text or " #" in text

    @cached_property
    def _lines(self) -> list[str]:
        return [*LINE_BREAK.split(self._text), ""]

    def span(self, node: Node) -> Span:
        return yaml_file.span_of(self.path, node)

    def text(self, node: Node) -> str:
        """A scalar's text. Of a list or a mapping, such as `returns keys: a, b`, its source."""
        if isinstance(node, ScalarNode):
            if self._may_swallow and not node.style:
                self._report_swallowed(node)
            text: str = node.value.strip()
            return text
        last = yaml_file.last_leaf(node)
        start, end = node.start_mark, last.end_mark
        if (end.line, end.column) < (start.line, start.column):  # it ends in an alias
            end = node.end_mark
        lines = self._lines[start.line : end.line + 1]
        lines[-1] = lines[-1][: end.column]
        lines[0] = lines[0][start.column :]
        if self._may_swallow and isinstance(last, ScalarNode):
            self.text(last)
        return "\n".join(line.strip() for line in lines).strip()

    def _report_swallowed(self, node: ScalarNode) -> None:
        """Reports text that YAML silently drops: a leading `!word`, or all after ` #`."""
        start, end = node.start_mark, node.end_mark
        typed = self._lines[start.line][start.column :].rstrip()
        remedy = f"quote the text: {quoted(typed)}"
        if typed.startswith("!") and not typed.startswith("!!"):  # `! grep x` would flip
            message = "YAML reads a leading `!` as a tag, and drops it"
            self.report.error("yaml-syntax", self.span(node), message, remedy)
        elif node.value and re.match(r" #[^\s#]", self._lines[end.line][end.column :]):
            message = "YAML reads the rest of this line, from `#`, as a comment"
            span = Span(self.path, end.line + 1, end.column + 2)
            self.report.warn("cut-text", span, message, remedy)


class Fields:
    def __init__(self, document: Document, mapping: MappingNode) -> None:
        self.document, self.mapping, self._report = document, mapping, document.report
        self.keys: dict[str, Node] = {}
        self._values: dict[str, Node] = {}
        merged: list[Node] = []
        for key, value in mapping.value:
            name = key.value if isinstance(key, ScalarNode) else document.text(key)
            if name == "<<":
                merged += value.value if isinstance(value, SequenceNode) else [value]
            elif name in self.keys:
                self.report_twice(f"`{name}` is given twice", self.keys[name], key)
            else:
                self.keys[name], self._values[name] = key, value
        for other in merged:
            if inherited := self.nested(other, "`<<`"):
                self.keys = inherited.keys | self.keys
                self._values = inherited._values | self._values

    @classmethod
    def read(cls, path: str, data: bytes, report: Report) -> Fields | None:
        text = source_text(path, data, report)
        if text is None or (mapping := yaml_file.parse(path, text, report)) is None:
            return None
        return cls(Document(path, text, report), mapping)

    def report_twice(self, message: str, first: Node, second: Node) -> None:
        span, note = self.document.span(second), Note(self.document.span(first), "first given here")
        self._report.error("duplicate-key", span, message, "keep one, or join their values", note)

    def refuse(self, key: str, message: str, remedy: str) -> None:
        self._report.error("bad-value", self.span(key), message, remedy)

    def nested(self, node: Node | None, what: str) -> Fields | None:
        if isinstance(node, MappingNode):
            return Fields(self.document, node)
        if node is not None:
            message, remedy = f"{what} must be a mapping", "write `key: value` lines under it"
            self._report.error("wrong-type", self.document.span(node), message, remedy)
        return None

    def value(self, key: str) -> Node | None:
        """The key's value, or None if it is absent or null."""
        node = self._values.get(key)
        if isinstance(node, ScalarNode) and not node.style and node.value in _NULLS:
            return None
        return node

    def span(self, key: str) -> Span:
        """Where to point for a key: at its value if a scalar, else the key, else the mapping."""
        node = self.value(key)
        if not isinstance(node, ScalarNode):
            node = self.keys.get(key, self.mapping)
        return self.document.span(node)

    def text(self, key: str) -> str:
        node = self.value(key)
        return "" if node is None else self.document.text(node)

    def word(self, key: str) -> str:
        """Like `text`, for a name or a title, where even `null` is meant as typed."""
        return self.document.text(self._values[key]) if key in self._values else ""

    def items(self, key: str) -> list[Node]:
        """A list's items. A single value is a list of one."""
        node = self.value(key)
        if isinstance(node, SequenceNode):
            return [item for item in node.value if item.value != ""]
        return [] if node is None else [node]

    def texts(self, key: str) -> tuple[str, ...]:
        return tuple(map(self.document.text, self.items(key)))

    def names(self, key: str) -> list[Located]:
        """Reads a list of scalars, such as ids or paths, each with its position."""
        found = []
        for item in self.items(key):
            span = self.document.span(item)
            if isinstance(item, ScalarNode):
                found.append(Located(self.document.text(item), span))
            else:
                message = f"each item of `{key}` must be one name"
                self._report.error("wrong-type", span, message, f"write `{key}: [first, second]`")
        return found

    def choice[T](self, key: str, choices: Mapping[str, T], default: T) -> T:
        """Reads a value that must be one of `choices`, in any letter case."""
        text = self.text(key)
        if text.lower() in choices:
            return choices[text.lower()]
        if text:
            guess = nearest(text, choices)
            remedy = f"did you mean `{guess}`?" if guess else f"use one of: {', '.join(choices)}"
            self.refuse(key, f"`{key}` cannot be `{text}`", remedy)
        return default

    def flag(self, key: str) -> bool:
        return self.choice(key, _FLAGS, False)

    def number(self, key: str, least: int) -> int | None:
        text = self.text(key)
        if re.fullmatch(r"[0-9]{1,9}", text) and int(text) >= least:
            return int(text)
        if text:
            self.refuse(key, f"`{key}` cannot be `{text}`", f"use a whole number from {least} up")
        return None

    def unknown_keys(self, known: Collection[str], synonyms: Mapping[str, str]) -> list[Located]:
        """Reports misspellings of known keys as errors, and returns the other unknown keys."""
        unknown = []
        for name, key in self.keys.items():
            if name in known:
                continue
            span = self.document.span(key)
            if guess := synonyms.get(name.lower()) or _intended_key(name, frozenset(known)):
                message = f"`{name}` is not a key, so its value would be dropped"
                self._report.error("misspelt-key", span, message, f"did you mean `{guess}`?")
            else:
                unknown.append(Located(name, span))
        return unknown


@lru_cache(maxsize=1024)
def _intended_key(name: str, known: frozenset[str]) -> str | None:
    return nearest(name, sorted(known), cutoff=0.85)
