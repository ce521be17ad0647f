"""The Builder that is always right: it leaves its base plus its own step, in any round.

It runs in gddc's sandbox, from a copy, with only the standard library.
"""

import json
import os
import pickle
import random
import shutil
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from benchmarks.backlog import git, placing, weave


@dataclass(frozen=True)
class Task:
    step: int
    weaves: dict[str, weave.Weave]
    needs: dict[int, frozenset[int]]
    seed: int
    asks_for: tuple[str, ...] = ()
    """The files that it changes, and that its node's `paths` lack."""
    question: str = ""


def install(folder: Path, tasks: dict[str, Task]) -> list[str]:
    """Copies the Builder and each node's task to a folder, and returns its command."""
    package = folder / "benchmarks/backlog"
    package.mkdir(parents=True)
    for module in (git, placing, weave, sys.modules[__name__]):
        shutil.copy(str(module.__file__), package)
    for node, task in tasks.items():
        (folder / f"{node}.pickle").write_bytes(pickle.dumps(task))
    script = folder / "build.py"
    script.write_text(f"from {__name__} import main\n\nmain()\n")
    return [os.path.realpath(sys.executable), "-S", str(script)]


def build(repo: git.Repo, base: str, task: Task, is_repair: bool) -> None:
    """If a repair would change nothing, the order of the lines is at fault, so it is mended."""
    files, kept, ordered = repo.files(base), {}, {}
    for path, each in task.weaves.items():
        entry = files.get(path)
        lines = weave.split(repo.read(entry))
        present = placing.steps_in(lines, each, task.step, task.needs)
        mode = dict(each.modes).get(task.step, entry.mode if entry else None)
        kept[path] = mode, placing.with_step(lines, each, task.step, present)
        ordered[path] = mode, each.after(present | {task.step})
    repo.raw("restore", "--source", base, "--worktree", "--", ".")
    weave.write(repo, kept)
    if is_repair and not repo.raw("status", "--porcelain", "--", *task.weaves):
        weave.write(repo, ordered)


def main() -> None:
    packet = json.loads(Path(os.environ["GDDC_PACKET"]).read_text())
    task = pickle.loads(Path(sys.argv[0]).with_name(f"{packet['node']}.pickle").read_bytes())
    time.sleep(random.Random(f"{task.seed} {task.step} {packet['round']}").uniform(0.2, 1))
    result: dict[str, object] = {"needs": [task.question]}
    if not task.question or packet["notes"]:
        build(git.Repo(Path.cwd()), packet["main_branch"], task, bool(packet["evidence"]))
        result = {"asks": [{"path": path, "why": "The task needs it"} for path in task.asks_for]}
    Path(os.environ["GDDC_OUT"], "result.yaml").write_text(json.dumps(result))
