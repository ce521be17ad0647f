"""Imports Beads' issues.jsonl. An epic with children becomes a milestone that awaits them."""

import re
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

_STATUSES = {"closed": "complete", "deferred": "deferred", "pinned": "deferred"}
_PRIORITIES = {"0": "critical", "1": "high", "2": "medium", "3": "low", "4": "low"}
_USED = (
    "id", "title", "description", "design", "notes", "acceptance_criteria", "status", "priority",
    "issue_type", "dependencies", "close_reason", "_type",
)  # fmt: skip


def read(path: Path) -> Imported:
    found, tasks, children, epics = Imported(), {}, [], {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip():
            continue
        place, record = f"{path}:{number}", parse_json(line, path, number)
        if not isinstance(record, dict):
            raise GddcError(f"{place}: this line is not a JSON object")
        is_issue = record.get("_type", "issue") == "issue" and {"id", "title"} & record.keys()
        if not is_issue or text_of(record.get("status")).lower() == "tombstone":
            found.left["tombstones and records that are not issues"] += 1
            continue
        found.seen["issues"] += 1
        task = Task(required(record, "id", place), place, _node_keys(record, place))
        for link in records(record.get("dependencies"), f"{place}: `dependencies`"):
            other = required(link, "depends_on_id", place)
            relation = text_of(link.get("type") or "blocks").lower()
            found.seen[f"`{relation}` links"] += 1
            if relation in ("blocks", "waits-for"):
                task.after.append(other)
            elif relation == "parent-child":
                children.append((other, task.name))
            else:
                found.left[f"`{relation}` links"] += 1
        found.leave_others(record, _USED)
        found.left["earlier records of the same issue"] += task.name in tasks
        tasks[task.name] = task
        epics[task.name] = text_of(record.get("issue_type")).lower() == "epic"
    for parent, child in children:
        if parent in tasks:
            tasks[parent].parts.append(child)
            tasks[parent].values["type"] = "milestone" if epics[parent] else None
        else:
            found.left["links to a parent that is not in the file"] += 1
    found.tasks = list(tasks.values())
    return found


def _node_keys(record: dict[str, Any], place: str) -> dict[str, Any]:
    kind = text_of(record.get("issue_type")).lower()
    # Some exports have a backslash and an n where a line break was meant.
    lines = re.split(r"\n|\\n(?=[-*] )", text_of(record.get("acceptance_criteria")))
    criteria = (re.sub(r"^\s*[-*] +(\[.\] )?", "", line).strip() for line in lines)
    sections = {name.capitalize(): text_of(record.get(name)) for name in ("design", "notes")}
    return {
        "title": required(record, "title", place),
        "type": None,
        "kind": "Hotfix" if kind == "bug" else None,
        "why": text_of(record.get("description")),
        "context": "\n\n".join(f"{name}: {text}" for name, text in sections.items() if text),
        "acceptance_criteria": list(filter(None, criteria)),
        "resolution": text_of(record.get("close_reason")),
        "status": _STATUSES.get(text_of(record.get("status")).lower()),
        "priority": _PRIORITIES.get(text_of(record.get("priority")).upper().removeprefix("P")),
    }
