"""Keeps users' and agents' text as text, wherever it is shown."""

import json
import re
from collections.abc import Iterable, Sequence
lazy from difflib import get_close_matches

from gddc.model.diagnostics import LINE_BREAK

_ESCAPE_CODE = re.compile(r"\x1b\[[0-9;?]*[@-~]")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|~&#]")


def decode(data: bytes, errors: str = "strict") -> str:
    """Text from UTF-8 or UTF-16, with or without a byte-order mark."""
    return data.decode(json.detect_encoding(data), errors)


class UnreadableError(ValueError):
    def __init__(self, code: str, line: int, message: str, help: str) -> None:
        super().__init__(message)
        self.code, self.line, self.help = code, line, help


def saved_text(data: bytes) -> str:
    """The text of a file that a person saved, with plain line ends."""
    try:
        text = decode(data).replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(error.encoding)
        line, message = len(LINE_BREAK.split(before)), "this file is not UTF-8 or UTF-16"
        raise UnreadableError("encoding", line, message, "save it as UTF-8") from None
    if (marker := f"\n{text}".find("\n<<<<<<< ")) >= 0:
        line, message = len(LINE_BREAK.split(text[:marker])), "this file has merge-conflict markers"
        raise UnreadableError(
            "conflict-marker", line, message, "keep one side and delete the markers"
        )
    return text


def printable(text: str) -> str:
    """The text without anything that a terminal would obey. Tabs and newlines stay."""
    text = _ESCAPE_CODE.sub("", text.replace("\r\n", "\n"))
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def markdown(text: str) -> str:
    """One line that Markdown shows as typed."""
    return _MARKDOWN.sub(r"\\\g<0>", one_line(text))


def unmentioning(text: str) -> str:
    """Keeps `@name` from notifying anyone on GitHub, with a word joiner that does not show."""
    return text.replace("@", "@\u2060")


def indented(text: str, margin: str = "    ") -> str:
    return "\n".join((margin + line).rstrip() for line in printable(text).strip().splitlines())


def quoted(value: object) -> str:
    """Text, or a list of texts, as YAML, TOML and Python all read it."""
    return json.dumps(value, ensure_ascii=False)


def shortened(text: str, most: int) -> str:
    line = one_line(text)
    return line if len(line) <= most else f"{line[: most - 1]}…"


def plural(count: int, noun: str) -> str:
    ending = "es" if noun.endswith("ch") else "s"
    return f"{count:,} {noun}{ending * (count != 1)}"


def some(names: Sequence[str], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    shown = ", ".join(names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def nearest(word: str, known: Iterable[str], cutoff: float = 0.8) -> str | None:
    """The known word that `word` is probably a slip for."""
    names = list(known)
    folded = word.strip().lower()
    letters = sorted(re.sub(r"[-_ ]", "", folded))
    for name in names:
        if sorted(re.sub(r"[-_ ]", "", name)) == letters:
            return name
    return next(iter(get_close_matches(folded[:200], names, 1, cutoff)), None)
