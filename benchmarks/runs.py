"""What a run adds to its agents: one node beside a shell script, and sixty on eight slots."""

import itertools
import json
import random
from pathlib import Path

from benchmarks.generate import git
from benchmarks.measure import heading, measure, row

RULES = """\
g2.unit = "true"
g3.full = "true"
color.yellow = {{ tests_first = false, reviewer = false }}
review.always = false
parallel.max = {slots}
builder.executor = "maker"
executors.maker.command = ["./agent.sh"]
"""
AGENT = """#!/bin/sh
[ ! -e "seconds/$GDDC_NODE" ] || sleep "$(cat "seconds/$GDDC_NODE")"
echo done > "$GDDC_NODE.txt"
"""
SCRIPT = """set -e
export GDDC_NODE=n0
git worktree add -q -b change/n0 ../$$-build
(cd ../$$-build; ./agent.sh; git add -A; git commit -qm Round)
git diff --name-only main change/n0
git worktree add -q --detach ../$$-checks change/n0
(cd ../$$-checks; sh -c true; sh -c true)
git merge -q --squash change/n0
git commit -qm Land
git worktree remove ../$$-build
git worktree remove ../$$-checks
"""


def project(root: Path, seconds: list[float], needs: list[list[int]], rules: str) -> Path:
    (root / "graphs/bench/nodes").mkdir(parents=True)
    (root / "seconds").mkdir()
    for number, (sleep, needed) in enumerate(zip(seconds, needs, strict=True)):
        node = {"title": "T", "paths": [f"n{number}.txt"], "depends_on": [f"n{n}" for n in needed]}
        (root / f"graphs/bench/nodes/n{number}.yaml").write_text(json.dumps(node))
        if sleep:
            (root / f"seconds/n{number}").write_text(f"{sleep:.2f}")
    (root / "rules.toml").write_text(rules)
    (root / "agent.sh").write_text(AGENT)
    (root / "agent.sh").chmod(0o755)
    git(root, "init", "--quiet", "--initial-branch=main")
    git(root, "config", "user.name", "Benchmark")
    git(root, "config", "user.email", "benchmark@example.com")
    git(root, "add", ".")
    git(root, "commit", "--quiet", "--message=Start")
    measure(["gddc", "compile"], root, runs=1)
    return root


def _in_a_large_repo(folder: Path, argv: list[str]) -> float:
    root = project(folder / "large", [0], [[]], RULES.format(slots=1))
    for number in range(50_000):
        (root / f"src/{number // 100}").mkdir(parents=True, exist_ok=True)
        (root / f"src/{number // 100}/{number}.txt").write_text(f"{number}\n")
    (root / "agent.sh").write_text('#!/bin/sh\nfor f in src/*0/*; do echo more >> "$f"; done\n')
    (root / "graphs/bench/nodes/n0.yaml").write_text("title: T\npaths: [src/**]\n")
    git(root, "config", "gc.auto", "0")
    git(root, "add", ".")
    git(root, "commit", "--quiet", "--message=Files")
    measure(["gddc", "compile"], root, runs=1)
    return measure(argv, root, runs=1).seconds


def run(scratch: Path) -> None:
    def report(work: str, ours: float, against: str, theirs: float) -> None:
        row(work, f"{ours:.2f} s", against, f"{theirs:.2f} s", f"{ours / theirs:.2f}")

    def one_node(argv: list[str]) -> float:
        times = []
        for _ in range(5):
            root = project(scratch / f"one-{next(numbers)}", [0], [[]], RULES.format(slots=1))
            times.append(measure(argv, root, runs=1).seconds)
        return sorted(times)[len(times) // 2]

    numbers = itertools.count()
    heading("Work", "Time", "Against", "Its time", "Ratio")
    ours, theirs = one_node(["doit"]), one_node(["sh", "-c", SCRIPT])
    report("One node, from ready to merged", ours, "a shell script", theirs)

    ours, theirs = (
        _in_a_large_repo(scratch / argv[0], argv) for argv in (["doit"], ["sh", "-c", SCRIPT])
    )
    report("The same in 50,000 files, changing 5,000", ours, "a shell script", theirs)

    rng, size, slots = random.Random(1), 60, 8
    seconds = [rng.uniform(1, 3) for _ in range(size)]
    needs = [rng.sample(range(n), min(n, rng.randint(0, 2))) for n in range(size)]
    ends: list[float] = []
    for sleep, needed in zip(seconds, needs, strict=True):
        ends.append(sleep + max((ends[n] for n in needed), default=0))
    bound = max(*ends, sum(seconds) / slots)
    for work, ahead in (("60 nodes on 8 slots", 0), ("The same, building ahead", 5)):
        rules = RULES.format(slots=slots) + f"review.build_ahead = {ahead}\n"
        root = project(scratch / f"sixty-{ahead}", seconds, needs, rules)
        report(work, measure(["doit"], root, runs=1).seconds, "the bound", bound)
