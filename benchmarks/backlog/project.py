"""Writes what an owner would: a node for each step, and the rules.

The root is a repo of its own beside the work repo, so no name in the work repo is protected.
"""

import json
import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import tomli_w

from benchmarks.backlog import builder
from benchmarks.backlog.dependencies import Needs, direct
from benchmarks.backlog.git import Repo, new_repo
from benchmarks.backlog.history import History
from benchmarks.backlog.mishaps import Mishaps
from benchmarks.backlog.trials import Tests

_NOT_LITERAL = re.compile(r"[*\\{\x00-\x1f\x7f-\x9f\ud800-\udfff]|,(?= )|^[!~\s]|\s$|(?<=^.):")


@dataclass(frozen=True)
class Project:
    root: Path
    repo: Repo
    check_log: Path
    """Each run of the test command adds a line with its node."""
    mishaps: Mishaps | None


def write_project(
    scratch: Path,
    history: History,
    needs: Needs,
    tests: Tests,
    slots: int,
    seed: int,
    *,
    has_mishaps: bool,
) -> Project:
    """Its work repo is still empty."""
    root = new_repo(scratch / "root")
    (log := scratch / "checks/runs").parent.mkdir()
    log.touch()
    mishaps = Mishaps.plan(log.parent, history, needs, seed) if has_mishaps else None
    if mishaps:
        tests = Tests(mishaps.in_check(tests.command, log), mishaps.in_setup(tests.setup))
    project = Project(root.folder, new_repo(scratch / "repo"), log, mishaps)
    nodes = root.folder / "graphs/backlog/nodes"
    nodes.mkdir(parents=True)
    (nodes.parent / "project.yaml").write_text("repo: ../repo\n")
    tasks = {}
    for step in history.numbers:
        weaves = history.weaves_of(step)
        lacking = tuple(sorted(weaves)[-1:] if mishaps and step == mishaps.out_of_scope else ())
        question = "May the API change?" if mishaps and step == mishaps.with_a_question else ""
        node = {
            "title": history.steps[step].title,
            "paths": sorted({_pattern(path, weaves) for path in weaves if path not in lacking}),
            "depends_on": [node_id(each) for each in direct(needs, step)],
        }
        text = json.dumps(node, ensure_ascii=False, indent=2)
        (nodes / f"{node_id(step)}.yaml").write_text(text, encoding="utf-8")
        tasks[node_id(step)] = builder.Task(step, weaves, needs, seed, lacking, question)
    command = builder.install(scratch / "builder", tasks)
    rules = _rules(tests, project.check_log, command, slots)
    (root.folder / "rules.toml").write_text(rules, encoding="utf-8")
    root.commit_all("Write the backlog")
    return project


def node_id(step: int) -> str:
    return f"step-{step:03}"


def _pattern(path: str, paths: Iterable[str]) -> str:
    """Patterns have no escapes, and may not name a folder, though a file is to replace it."""
    is_also_a_folder = any(other.startswith(f"{path}/") for other in paths)
    return _NOT_LITERAL.sub("?", path) + "*" * is_also_a_folder


def _rules(tests: Tests, log: Path, command: list[str], slots: int) -> str:
    return tomli_w.dumps(
        {
            "g2": {"tests": f'echo "$GDDC_NODE" >> {shlex.quote(str(log))}; {tests.command}'},
            "color": {"yellow": {"tests_first": False, "reviewer": False}},
            "acceptance": {"dir": "no-scenarios"},
            "review": {"always": True, "build_ahead": 100},
            "parallel": {"max": slots},
            "worktree": {"setup": tests.setup} if tests.setup else {},
            "sandbox": {"write": [str(log.parent)]},
            "builder": {"executor": "replay"},
            "executors": {"replay": {"command": command}},
        }
    )
