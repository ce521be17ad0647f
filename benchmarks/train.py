"""What landing costs: accepted nodes beside a serial queue, and a long train beside a short one."""

import json
import subprocess
from pathlib import Path

from benchmarks.generate import git
from benchmarks.measure import BIN, heading, measure, row
from benchmarks.runs import project

RULES = """\
g2.unit = "echo >> {log}; sleep {seconds}"
color.yellow = {{ tests_first = false, reviewer = false }}
parallel.max = 8
sandbox.write = ["{log}"]
builder.executor = "maker"
executors.maker.command = ["./agent.sh"]
"""
SERIAL_QUEUE = """set -e
for branch in $(git branch --list --format='%(refname)' 'change/*'); do
    git merge -q --squash "$branch"
    git merge-base --is-ancestor main "$branch" || sleep {seconds}
    git commit -qm Land
done
"""
WAITS = (1, 2)


def _night(root: Path, size: int, seconds: int) -> float:
    """Builds independent nodes, accepts them all, and gives the time that the building took."""
    (log := root.with_suffix(".log")).touch()
    project(root, [0] * size, [[]] * size, RULES.format(log=log, seconds=seconds))
    took = measure(["doit"], root, WAITS, runs=1).seconds
    status = subprocess.check_output([BIN / "gddc", "status", "--json"], cwd=root)
    for node in json.loads(status)["nodes"]:
        measure(["gddc", "review", node["id"], "accept"], root, runs=1)
    log.write_text("")
    return took


def _landing(root: Path, argv: list[str], *, main_moves: bool) -> float:
    _night(root, 16, 3)
    if main_moves:
        (root / "mine.txt").write_text("A person's commit\n")
        git(root, "add", "mine.txt")
        git(root, "commit", "--quiet", "--message=Mine")
    return measure(argv, root, runs=1).seconds


def run(scratch: Path) -> None:
    heading("16 accepted nodes, a 3 s check", "Time", "Checks", "A serial queue", "Ratio")
    for name, moves in (("Main has not moved", False), ("Main has moved", True)):
        root, queue = scratch / f"train-{moves}", ["sh", "-c", SERIAL_QUEUE.format(seconds=3)]
        ours = _landing(root, ["doit"], main_moves=moves)
        theirs = _landing(scratch / f"queue-{moves}", queue, main_moves=moves)
        checks = len(root.with_suffix(".log").read_text())
        row(name, f"{ours:.2f} s", str(checks), f"{theirs:.2f} s", f"{theirs / ours:.1f}")

    heading("Nodes in the train", "Night, for each", "Morning, for each", "Both", "Ratio")
    first = 0.0
    for size in (30, 300):
        night = _night(root := scratch / f"train-{size}", size, 0) / size * 1000
        morning = measure(["doit"], root, runs=1).seconds / size * 1000
        first = first or night + morning
        times = (f"{each:.0f} ms" for each in (night, morning, night + morning))
        row(str(size), *times, f"{(night + morning) / first:.2f}")
