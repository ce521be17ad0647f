"""Imports Task Master's tasks.json. A task with subtasks becomes a milestone that awaits them."""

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
from gddc.model.node import PRIORITIES

_STATUSES = {
    "done": "complete",
    "completed": "complete",
    "review": "provisional",
    "deferred": "deferred",
    "cancelled": "deferred",
}
_USED = (
    "id", "title", "description", "details", "testStrategy", "status", "priority", "dependencies",
    "subtasks", "parentTaskId", "parentId",
)  # fmt: skip


def read(path: Path) -> Imported:
    data = parse_json(read_text(path), path)
    tags = data if isinstance(data, dict) else {}
    if isinstance(tags.get("tasks"), list):
        tags = {"master": tags}
    lists = {tag: v["tasks"] for tag, v in tags.items() if isinstance(v, dict) and "tasks" in v}
    if not lists:
        raise GddcError(f"{path}:1: there is no list of `tasks`, at the top or under a tag")
    found = Imported()
    for tag, tasks in lists.items():
        prefix = "task-" if len(lists) == 1 else f"{tag}-"
        for number, record in enumerate(records(tasks, f"{path}: `{tag}.tasks`")):
            _add(found, record, f"{path}: {tag}.tasks[{number}]", prefix)
    return found


def _add(found: Imported, record: dict[str, Any], place: str, prefix: str) -> None:
    own = required(record, "id", place)
    parent = _task(found, record, place, prefix + own)
    parent.after = [prefix + each for each in _dependencies(record, place)]
    found.seen.update({"tasks": 1, "their dependencies": len(parent.after)})
    subtasks = records(record.get("subtasks"), f"{place}.subtasks")
    places = [f"{place}.subtasks[{number}]" for number in range(len(subtasks))]
    names = [
        required(sub, "id", where).removeprefix(f"{own}.")
        for sub, where in zip(subtasks, places, strict=True)
    ]
    siblings = {name: f"{parent.name}.{name}" for name in names}
    for sub, where, name in zip(subtasks, places, names, strict=True):
        task = _task(found, sub, where, siblings[name])
        task.after = [siblings.get(each, prefix + each) for each in _dependencies(sub, where)]
        task.values["priority"] = parent.values["priority"]
        if task.is_open and not parent.is_open:  # Task Master would never pick it
            task.values["status"] = "complete"
            found.left["the open status of subtasks whose task is done"] += 1
        found.seen["subtasks"] += 1
        parent.parts.append(task.name)
        parent.values["type"] = "milestone"


def _task(found: Imported, record: dict[str, Any], place: str, name: str) -> Task:
    status, priority = (text_of(record.get(key)).lower() for key in ("status", "priority"))
    found.left["the status `cancelled`, which is now `deferred`"] += status == "cancelled"
    found.leave_others(record, _USED)
    values = {
        "title": required(record, "title", place),
        "type": None,
        "why": text_of(record.get("description")),
        "context": text_of(record.get("details")),
        "acceptance_criteria": list(filter(None, [text_of(record.get("testStrategy"))])),
        "status": _STATUSES.get(status),
        "priority": priority if priority in PRIORITIES else None,
    }
    found.tasks.append(Task(name, place, values))
    return found.tasks[-1]


def _dependencies(record: dict[str, Any], place: str) -> list[str]:
    listed = record.get("dependencies") or []
    if not isinstance(listed, list):
        raise GddcError(f"{place}: `dependencies` must be a list")
    return [text_of(each) for each in listed]
