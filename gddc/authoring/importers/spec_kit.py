"""Imports Spec Kit's tasks.md. Tasks run in order, but for neighbours in a phase marked [P]."""

import re
from contextlib import suppress
from pathlib import Path

from gddc.authoring.importers.source import Imported, Task, read_text, text_of
from gddc.model.errors import GddcError
from gddc.model.patterns import PatternError, contains, normalize
from gddc.model.plan import own_files

_TASK = re.compile(
    r"\s*(?:[-*+]|\d+\.)\s+\[\s*(.?)\s*\]\s+[*_`\[]*(T\d+(?:[.-]?[a-z0-9]+)*)[*_`\]:.]*\s+(.*)",
    re.IGNORECASE,
)
_CHECKBOX = re.compile(r"\s*[-*+]\s+\[.?\]\s")
_INDENTED = re.compile(r"[ \t]\s*\S")
_TAGS = re.compile(r"(?:[*`]*\[[^\]]{1,20}\][*`]*\s*)*")
_PHASE = re.compile(r"#{1,2}\s+(.*)|#+\s+(.*\bphase\b.*)", re.IGNORECASE)
_WAITS = re.compile(r"depends on:? ((?:T\d+\w*(?:, | and |,)?)+)", re.IGNORECASE)
_PATH = re.compile(r"(?<![\w/.:@~$-])(\.?[\w*-][\w.*\[\]-]*/[\w./*\[\]-]*|[\w-][\w.-]*\.\w+)")
_FILE = re.compile(
    r"\.(py|[jt]sx?|[cm]js|go|rs|rb|java|kt|swift|cs|c|cpp|h|php|sh|sql|md|json|ya?ml|toml|txt|html|s?css|vue|cfg|ini)$"
)
_FOLDERS = (
    "src/", "lib/", "app/", "test/", "tests/", "docs/", "scripts/", "packages/", "backend/",
    "frontend/",
)  # fmt: skip
_ONLY_READ = re.compile(
    r"\b(per|from|see|scan|following|against|using|according to)\s+`?$", re.IGNORECASE
)


def read(path: Path) -> Imported:
    found, lines = Imported(), read_text(path).split("\n")
    known = {
        word.rpartition("/")[2]: word for line in lines for word in _path_words(line) if "/" in word
    }
    waits_for, group, side_by_side = list[str](), list[str](), False
    phase, fenced, names = "", False, dict[str, str]()
    for number, line in enumerate(lines, 1):
        fenced ^= line.lstrip().startswith("```")
        if fenced:
            continue
        if heading := _PHASE.match(line):
            phase, side_by_side = text_of(heading[1] or heading[2]), False
        elif task := _TASK.match(line):
            tags = next(_TAGS.finditer(task[3]))[0]
            text, is_parallel = text_of(task[3][len(tags) :]) or task[2], "[P]" in tags.upper()
            if not (is_parallel and side_by_side):
                waits_for, group = group or waits_for, []
            side_by_side, name = is_parallel, task[2].lower()
            unique = name if name not in names else f"{name}-line-{number}"
            waits = " ".join(_WAITS.findall(text)).lower()
            named = [names[each] for each in re.findall(r"t\d+\w*", waits) if each in names]
            values = {
                "title": text,
                "why": phase,
                "context": "",
                "paths": _paths(text, known),
                "status": "complete" if task[1].lower() == "x" else None,
            }
            found.tasks.append(Task(unique, f"{path}:{number}", values, [*waits_for, *named]))
            found.left["a scope, for tasks whose text names no path"] += not values["paths"]
            names[name] = unique
            group.append(unique)
        elif found.tasks and _INDENTED.match(line) and lines[number - 2].strip():
            found.tasks[-1].values["context"] += f"{text_of(line)}\n"
        elif _CHECKBOX.match(line):
            found.left["checklist items with no task id"] += 1
    if not found.tasks:
        raise GddcError(
            f"{path}:1: there is no task. A task is a line such as `- [ ] T001 Create the model`."
        )
    found.seen.update(tasks=len(found.tasks), phases=len({t.values["why"] for t in found.tasks}))
    found.left["the prose around the tasks, such as notes on which phases may overlap"] = 1
    return found


def _path_words(text: str) -> list[str]:
    """The words of a task that look like paths that it will write."""
    words = (
        each[1].rstrip(".")
        for each in _PATH.finditer(text[:2_000])
        if not _ONLY_READ.search(text[max(each.start() - 20, 0) : each.start()])
    )
    return [w for w in words if _FILE.search(w) or w.endswith("/") or w.startswith(_FOLDERS)]


def _paths(text: str, known: dict[str, str]) -> list[str]:
    words = _path_words(text)
    with_folder = [word for word in words if "/" in word]
    # A bare name may lie anywhere, unless the list gives its folder elsewhere.
    paths = []
    for word in with_folder or [known.get(word, f"**/{word}") for word in words]:
        is_folder = "." not in word.rpartition("/")[2] and "*" not in word
        with suppress(PatternError):
            paths.append(normalize(f"{word}/" if is_folder else word))
    return [path for path in dict.fromkeys(paths) if not contains(own_files(""), path)]
