"""Imports a gdd project: gdd/*.toml and .gdd/changes/*/change.json, whichever of them is named."""

import re
import tomllib
from pathlib import Path
from typing import Any

from gddc.authoring.importers.source import (
    Imported,
    Task,
    parse_json,
    read_text,
    records,
    required,
    text_of,
)
from gddc.model.errors import GddcError
from gddc.model.node import COLORS
from gddc.model.rules import Rules

_STATUSES = {
    "closed": "complete",
    **dict.fromkeys(("merged", "in-pre", "promoting", "in-production"), "provisional"),
    **dict.fromkeys(("rejected", "rolled-back"), "deferred"),
}
_USED = ("id", "title", "type", "paths", "resumable", "min_color", "state", "variants", "changelog")
_NEW_NAMES = {"integration": "executor", "cache": "cached"}


def read(path: Path) -> Imported:
    parents = path.resolve().parents
    top = parents[min(3, len(parents) - 1)] if path.suffix == ".json" else parents[1]
    found, settings = Imported(), dict[str, Any]()
    for file in sorted(top.glob("gdd/*.toml")):
        try:
            settings |= tomllib.loads(read_text(file))
        except tomllib.TOMLDecodeError as error:
            raise GddcError(f"{file}: this is not valid TOML: {error}") from None
    if install := settings.pop("install", ""):
        settings["worktree"] = {"setup": install}
    settings.get("color", {}).pop("red", None)  # its row is fixed here
    found.rules = _known(_renamed(settings), Rules(), "", found)
    changes = sorted(top.glob(".gdd/changes/*/change.json")) or [path] * (path.suffix == ".json")
    found.tasks = [_change(file, found) for file in changes]
    found.seen["changes"] = len(changes)
    found.left["approvals and gdd's order; see [review] for `always` and `after_merge`"] = 1
    variables = set(re.findall(r"\bGDD_\w+", str(found.rules)))
    found.left.update(f"the variable {name}, which a command reads" for name in sorted(variables))
    return found


def _renamed(value: Any) -> Any:
    if isinstance(value, dict):
        return {_NEW_NAMES.get(k, k): _renamed(v) for k, v in value.items() if v not in ("", {})}
    return re.sub(r"\bGDD_CHANGE\b", "GDDC_NODE", value) if isinstance(value, str) else value


def _known(table: dict[str, Any], like: Any, prefix: str, found: Imported) -> dict[str, Any]:
    """The part of `table` for which gddc's rules have a key."""
    fields = dict(zip(like.__struct_encode_fields__, like.__struct_fields__, strict=True))
    kept = {}
    for key, value in table.items():
        inner = getattr(like, fields[key]) if key in fields else None
        if key not in fields:
            found.left[f"the setting `{prefix}{key}`"] += 1
        elif isinstance(value, dict) and hasattr(inner, "__struct_fields__"):
            kept[key] = _known(value, inner, f"{prefix}{key}.", found)
        else:
            kept[key] = value
    return kept


def _change(file: Path, found: Imported) -> Task:
    record, place = parse_json(read_text(file), file), str(file)
    if not isinstance(record, dict):
        raise GddcError(f"{file}:1: this is not a JSON object")
    found.leave_others(record, _USED)
    variants = records(record.get("variants"), f"{file}: `variants`")
    options = [text_of(each.get("option")) for each in variants]
    context, plan = (
        text_of(read_text(beside)) if beside.is_file() else ""
        for beside in (file.with_name("package.md"), file.with_name("plan.md"))
    )
    changelog, kind = record.get("changelog"), text_of(record.get("type"))
    name = required(record, "id", place)
    values = {
        "title": required(record, "title", place),
        "kind": kind if kind != "Feature" else None,
        "paths": text_of(record.get("paths")).splitlines(),
        "context": context,
        "plan": plan,
        "min_color": record.get("min_color") if record.get("min_color") in COLORS else None,
        "resumable": bool(record.get("resumable")),
        "options": options if all(options) else None,
        "variants": None if all(options) else len(options),
        "changelog": text_of(changelog.get("line")) if isinstance(changelog, dict) else None,
        "status": _STATUSES.get(text_of(record.get("state"))),
    }
    return Task(name, place, values)
