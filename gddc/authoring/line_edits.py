"""Edits a YAML file in place, so that every other character stays as it was."""

import json
from collections.abc import Sequence

from yaml import MappingNode, Node, SequenceNode

from gddc.compiler.fields import Fields
from gddc.compiler.yaml_file import last_leaf
from gddc.model.diagnostics import LINE_BREAK, Report


class LineEditor:
    def __init__(self, path: str, data: bytes) -> None:
        fields = Fields.read(path, data, Report())
        assert fields, "only a file that compiles is edited"
        self.fields = fields
        self._encoding = json.detect_encoding(data)
        self._text = data.decode(self._encoding)
        breaks = list(LINE_BREAK.finditer(self._text))
        self._starts = [0, *(found.end() for found in breaks), len(self._text)]
        self._newline = breaks[0][0] if breaks else "\n"
        self._edits: list[tuple[int, int, str]] = []

    def set(self, fields: Fields, key: str, word: str) -> None:
        """Gives a key a plain word, adding the key if the mapping has none of its own."""
        if value := next((v for k, v in fields.mapping.value if k.value == key), None):
            self._edits.append((*self._span(value), word if value.value else f" {word}"))
        else:
            self._append(fields.mapping, [f"{key}: {word}"])

    def edit_list(self, items: Node, remove: Sequence[Node], add: Sequence[list[str]]) -> None:
        """Removes and adds items of a list. Each item to add is given as its lines."""
        if not (remove or add):
            return
        listed = items.value if isinstance(items, SequenceNode) else [items]
        kept = [item for item in listed if item not in remove and item.value != ""]
        if isinstance(items, SequenceNode) and not items.flow_style and (kept or add):
            for item in remove:
                self._edits.append((self._starts[item.start_mark.line], self._line_end(item), ""))
            new = [f"{'  ' if n else '- '}{line}" for lines in add for n, line in enumerate(lines)]
            self._append(items, new)
            return
        start, end = self._span(items)
        if isinstance(items, SequenceNode) and not items.flow_style:
            start, end = len(self._text[:start].rstrip()), self._span(last_leaf(items))[1]
        shown = [self._text[slice(*self._span(item))] for item in kept]
        shown += [lines[0] if len(lines) == 1 else f"{{{', '.join(lines)}}}" for lines in add]
        space = "" if self._text[start - 1] == " " else " "
        self._edits.append((start, end, f"{space}[{', '.join(shown)}]"))

    def result(self) -> bytes:
        text = self._text
        for start, end, new in sorted(self._edits, reverse=True):
            text = text[:start] + new + text[end:]
        return text.encode(self._encoding)

    def _append(self, collection: MappingNode | SequenceNode, lines: list[str]) -> None:
        if lines and collection.flow_style:
            at = self._span(collection)[1] - 1
            self._edits.append((at, at, f"{', ' * bool(collection.value)}{', '.join(lines)}"))
        elif lines:
            at, column = self._line_end(collection), collection.start_mark.column
            if isinstance(collection, SequenceNode):
                first = self._text[self._starts[collection.start_mark.line] :]
                column = len(first) - len(first.lstrip(" "))
            ended = self._text[at - 1 : at] in ("\r", "\n")
            added = "".join(f"{' ' * column}{line}{self._newline}" for line in lines)
            self._edits.append((at, at, added if ended else self._newline + added))

    def _span(self, node: Node) -> tuple[int, int]:
        start, end = node.start_mark, node.end_mark
        return self._starts[start.line] + start.column, self._starts[end.line] + end.column

    def _line_end(self, node: Node) -> int:
        end = last_leaf(node).end_mark
        return self._starts[end.line + bool(end.column)]
