"""Imports Spec Kit's tasks.md. Tasks run in order, but for neighbours in a phase marked [P]."""

import re
import textwrap
from pathlib import Path

from gddc.authoring.importers.source import Imported, Task, read_text, text_of
from gddc.authoring.importers.task_list import Item, Phase, parse
from gddc.authoring.importers.task_order import in_landing_order, is_a_check
from gddc.host.repo import NoRepoError, Repo
from gddc.model.errors import GddcError
from gddc.model.node import slug
from gddc.model.text import one_line, plural, shortened

_LONGEST_TITLE = 100
_LONGEST_NOTES = 3_000
_WAITS = re.compile(r"depends on:? ((?:T-?\d+\w*(?:, | and |,)?)+)", re.IGNORECASE)
_DOCUMENTS = ("spec.md", "plan.md", "research.md", "data-model.md", "contracts", "quickstart.md")
_AFTER_THE_CODE = (
    "The list has this task ahead of the code that it tests. Here that code is done already, so "
    "the tests must pass, whatever the list says of failing first. Add only tests that are missing."
)


def read(path: Path) -> Imported:
    found, folder = Imported(), path.resolve().parent
    title, phases = parse(read_text(path), found.left)
    if not phases:
        raise GddcError(
            f"{path}:1: there is no task. A task is a line such as `- [ ] T001 Create the model`."
        )
    in_repo = _path_in_its_repo(folder)
    if in_repo or folder.parent.name == "specs":
        found.graph = slug(folder.name)
    feature, documents = re.sub(r"(?i)^tasks\b\W*", "", title), _documents(folder, in_repo)
    runs, moved = in_landing_order(phases)
    tasks, names = dict[int, Task](), set[str]()
    for phase in phases:
        why = _why(feature, phase)
        for item in phase.items:
            name = item.id if item.id not in names else f"{item.id}-line-{item.line}"
            names.add(name)
            tasks[item.line] = _task(item, name, f"{path}:{item.line}", why, documents)
            tasks[item.line].values["constraints"] = [_AFTER_THE_CODE] * (item.line in moved)
    _chain(runs, tasks, found)
    found.tasks = list(tasks.values())
    found.seen.update(tasks=len(tasks), phases=len(phases))
    found.left["the prose outside the phases, such as notes on which of them may overlap"] = 1
    if moved:
        found.advice.append(
            f"Only passing tests can land, so {plural(len(moved), 'test task')} moved after the "
            "code under test."
        )
    return found


def _path_in_its_repo(folder: Path) -> str:
    """Empty for a repo's top, and outside any repo."""
    try:
        return "/".join(folder.relative_to(Repo(folder, must_be_top=False).top).parts)
    except NoRepoError:
        return ""


def _documents(folder: Path, in_repo: str) -> str:
    there = ", ".join(name for name in _DOCUMENTS if (folder / name).exists())
    where = f"The feature's design is in {one_line(in_repo)}/: {there}. " * bool(in_repo and there)
    return f"{where}Do not tick this task off in the task list: gddc keeps track of it."


def _why(feature: str, phase: Phase) -> str:
    place = " / ".join(filter(None, (feature, phase.title)))
    lines = [f"It is one task of: {place}"] if place else []
    if notes := "\n".join(phase.notes)[:_LONGEST_NOTES]:
        lines += ["", "This is said of the phase as a whole, which has other tasks too:", notes]
    return "\n".join(lines).strip()


def _task(item: Item, name: str, place: str, why: str, documents: str) -> Task:
    details = text_of(textwrap.dedent("\n".join(item.details)))
    text, title = f"{item.text}\n{details}".strip(), shortened(item.text, _LONGEST_TITLE)
    values = {
        "title": title,
        "kind": "No-code" if is_a_check(item) else None,
        "goal": text if text != title else None,
        "why": why,
        "context": documents,
        "status": "complete" if item.is_done else None,
    }
    return Task(name, place, values, names_files_in=text)


def _chain(runs: list[list[Item]], tasks: dict[int, Task], found: Imported) -> None:
    """Has each task wait for the one before it, or for all of a group that ran side by side."""
    earlier, waits_for, group = dict[str, str](), list[Task](), list[Task]()
    for run in runs:
        side_by_side = False
        for item in run:
            if not (item.is_parallel and side_by_side):
                # A task that is done holds nothing up, so it cannot stand for the open ones.
                passed_on = [] if any(each.is_open for each in group) else waits_for
                waits_for, group = [*(each for each in passed_on if each.is_open), *group], []
            side_by_side, task = item.is_parallel, tasks[item.line]
            named = re.findall(r"t-?\d+\w*", " ".join(_WAITS.findall(item.text)).lower())
            task.after = [each.name for each in waits_for if task.is_open or not each.is_open]
            task.after += [earlier[each] for each in named if each in earlier]
            late = sum(each not in earlier for each in named)
            found.left["`depends on` a task that is missing, or that runs later"] += late
            earlier[item.id] = task.name
            group.append(task)
