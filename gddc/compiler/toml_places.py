"""Finds where each key of a valid TOML file stands, since tomllib keeps no positions."""

import re

from gddc.model.diagnostics import Span

KeyPath = tuple[str | int, ...]

_PART = r"""[\w-]+|"[^"\n]*"|'[^'\n]*'"""
_DOTTED = rf"(?:{_PART})(?:[ \t]*\.[ \t]*(?:{_PART}))*"
_LINE = re.compile(
    rf"[ \t]*(?:(\[\[?)[ \t]*({_DOTTED})[ \t]*\]\]?[ \t]*(?:#|\r?$)|({_DOTTED})[ \t]*=)"
)


class Places:
    def __init__(self, path: str, text: str) -> None:
        self._path = path
        self._spans: dict[KeyPath, Span] = {}
        table: KeyPath = ()
        repeats: dict[KeyPath, int] = {}
        in_string = False
        for number, line in enumerate(text.split("\n"), 1):
            found = None if in_string else _LINE.match(line)
            in_string ^= (line.count('"""') + line.count("'''")) % 2 == 1
            if found is None:
                continue
            group = 2 if found[1] else 3
            keys: KeyPath = tuple(part.strip("\"'") for part in re.findall(_PART, found[group]))
            if found[1] == "[[":
                repeats[keys] = repeats.get(keys, -1) + 1
                keys = (*keys, repeats[keys])
            if found[1]:
                table = keys
            else:
                keys = (*table, *keys)
            span = Span(path, number, found.start(group) + 1, len(found[group]))
            for length in range(1, len(keys)):
                self._spans.setdefault(keys[:length], span)
            self._spans[keys] = span

    def span(self, keys: KeyPath) -> Span:
        """The place of the key, or of the nearest table or inline value that holds it."""
        while keys and keys not in self._spans:
            keys = keys[:-1]
        return self._spans.get(keys, Span(self._path))


def dotted(keys: KeyPath) -> str:
    return ".".join(key for key in keys if isinstance(key, str))
