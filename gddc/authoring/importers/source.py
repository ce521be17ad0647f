"""The records that every importer returns, and the helpers with which they read files."""

import json
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gddc.model.errors import GddcError
from gddc.model.text import UnreadableError, printable, saved_text

_MOST_BYTES = 100_000_000


@dataclass
class Task:
    name: str
    """Its id in the other tool. Edges use these."""
    place: str
    values: dict[str, Any]
    """The node's keys."""
    after: list[str] = field(default_factory=list)
    parts: list[str] = field(default_factory=list)
    """Its children. It waits for them, and they wait for all that is in its `after`."""
    names_files_in: str = ""
    """The text that its scope is taken from, for a tool whose tasks name their files."""
    wanted_id: str = ""
    """Its node's id, if that is not to be made from its name."""
    node: str = ""
    """The key of the node that it has already, in the file `place`. That is never written."""

    @property
    def is_open(self) -> bool:
        return self.values.get("status") != "complete"


@dataclass
class Imported:
    tasks: list[Task] = field(default_factory=list)
    rules: dict[str, Any] = field(default_factory=dict)
    seen: Counter[str] = field(default_factory=Counter)
    """What the file holds, in the other tool's words."""
    left: Counter[str] = field(default_factory=Counter)
    """What could not be carried over, and how often."""
    advice: list[str] = field(default_factory=list)
    """What the owner should know or do next."""
    graph: str = ""
    """The graph's name, if the tool keeps several plans in a repo."""

    def leave_others(self, record: dict[str, Any], used: tuple[str, ...]) -> None:
        others = (key for key, value in record.items() if value and key not in used)
        self.left.update(f"the field `{key}`" for key in others)


def read_text(path: Path) -> str:
    if path.stat().st_size > _MOST_BYTES:
        raise GddcError(f"{path} is past the limit of {_MOST_BYTES:,} bytes")
    try:
        return saved_text(path.read_bytes())
    except UnreadableError as error:
        raise GddcError(f"{path}:{error.line}: {error}: {error.help}") from None


def parse_json(text: str, path: Path, first_line: int = 1) -> Any:
    try:
        # The id 3.10 is not 3.1, but 3.0 is 3.
        return json.loads(text, parse_float=lambda typed: typed.removesuffix(".0"))
    except json.JSONDecodeError as error:
        place = f"{path}:{first_line + error.lineno - 1}:{error.colno}"
        raise GddcError(f"{place}: this is not valid JSON: {error.msg}. Export it again.") from None
    except RecursionError, ValueError:
        place = f"{path}:{first_line}"
        raise GddcError(f"{place}: this JSON is nested or sized past any limit") from None


def text_of(value: object) -> str:
    if isinstance(value, list):
        return "\n".join(map(text_of, value))
    return "" if value is None else printable(str(value)).strip()


def records(value: object, place: str) -> list[dict[str, Any]]:
    if value is None:
        return []
    if not isinstance(value, list) or not all(isinstance(each, dict) for each in value):
        raise GddcError(f"{place} must be a list of objects")
    return value


def required(record: dict[str, Any], key: str, place: str) -> str:
    if not (text := text_of(record.get(key))):
        raise GddcError(f"{place}: this record has no `{key}`. Add one, or delete the record.")
    return text
