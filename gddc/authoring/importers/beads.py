"""Beads' issues.jsonl."""

import re
from pathlib import Path

from gddc.authoring.importers.source import (
    Imported,
    Task,
    parse_json,
    read_text,
    records,
    required,
    sections,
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
    found, tasks, children = Imported(), {}, []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip():
            continue
        place, record = f"{path}:{number}", parse_json(line, path, number)
        if not isinstance(record, dict):
            raise GddcError(f"{place}: this line is not a JSON object")
        status, kind = (text_of(record.get(key)).lower() for key in ("status", "issue_type"))
        if (
            status == "tombstone"
            or record.get("_type", "issue") != "issue"
            or not {"id", "title"} & record.keys()
        ):
            found.left["tombstones and records that are not issues"] += 1
            continue
        found.seen["issues"] += 1
        # Some exports have a backslash and an n where a line break was meant.
        criteria = re.split(r"\n|\\n(?=[-*] )", text_of(record.get("acceptance_criteria")))
        task = Task(
            required(record, "id", place),
            place,
            {
                "title": required(record, "title", place),
                "type": "milestone" if kind == "epic" else None,
                "kind": "Hotfix" if kind == "bug" else None,
                "why": text_of(record.get("description")),
                "context": sections(design=record.get("design"), notes=record.get("notes")),
                "acceptance_criteria": [
                    text
                    for each in criteria
                    if (text := re.sub(r"^\s*[-*] +(\[.\] )?", "", each).strip())
                ],
                "resolution": text_of(record.get("close_reason")),
                "status": _STATUSES.get(status),
                "priority": _PRIORITIES.get(
                    text_of(record.get("priority")).upper().removeprefix("P")
                ),
            },
        )
        for link in records(record.get("dependencies"), f"{place}: `dependencies`"):
            other, relation = (
                required(link, "depends_on_id", place),
                text_of(link.get("type") or "blocks").lower(),
            )
            found.seen[f"`{relation}` links"] += 1
            if relation == "blocks":
                task.after.append(other)
            elif relation == "parent-child":
                children.append((other, task.name))
            else:
                found.left[f"`{relation}` links"] += 1
        found.leave_others(record, _USED)
        found.left["earlier records of the same issue"] += task.name in tasks
        tasks[task.name] = task
    for parent, child in children:
        if parent in tasks:
            tasks[parent].parts.append(child)
        else:
            found.left["links to a parent that is not in the file"] += 1
    found.tasks = list(tasks.values())
    return found
