"""What the sandbox adds to a call: the policy, its enforcement, and the command's start in it."""

import statistics
import subprocess
import sys
import time
from pathlib import Path

from msgspec.structs import replace

from benchmarks.generate import generate, git
from benchmarks.measure import BIN, heading, row
from gddc.host import plan_store
from gddc.host.layout import Layout
from gddc.host.sandbox import bubblewrap, choice, landlock, seatbelt
from gddc.host.sandbox.policy import Fence
from gddc.model.rules import Sandbox
from gddc.runtime.run import Run
from gddc.runtime.sandbox.confinement import run_shell
from gddc.runtime.turn import Turn
from gddc.state.query.project import Project

CALLS = 100


def run(scratch: Path) -> None:
    # In a process of its own, since it swaps the sandbox that gddc picks.
    subprocess.run([sys.executable, "-m", __name__, scratch / "sandbox"], check=True)


def _main(root: Path) -> None:
    generate(root, 20)
    git(root, "init", "--quiet", "--initial-branch=main")
    git(root, "commit", "--quiet", "--allow-empty", "--message=Start")
    subprocess.run([BIN / "gddc", "compile"], cwd=root, check=True, capture_output=True)
    plan = plan_store.load(Layout(root)).plan
    turn = Turn(Run(Project(Layout(root), plan)), next(iter(plan.nodes.values())))
    place = turn.site.for_checks()
    place.reset(turn.repo.tree_of("main"))

    def milliseconds(mode: str) -> float:
        site = replace(
            turn.site, terms=replace(turn.site.terms, fence=Fence.of(Sandbox(mode=mode)))
        )
        began = time.perf_counter()
        assert run_shell(site, site.folder("benchmark"), "true", place, "check").ok
        return (time.perf_counter() - began) * 1000

    heading("Sandbox", "A call of `true`", "With the sandbox off", "Added")
    for sandbox in (bubblewrap, landlock, seatbelt):
        if sandbox.works():
            choice.available = lambda sandbox=sandbox: sandbox
            pairs = [(milliseconds("on"), milliseconds("off")) for _ in range(CALLS)]
            on, off = map(statistics.median, zip(*pairs, strict=True))
            row(sandbox.NAME, f"{on:.1f} ms", f"{off:.1f} ms", f"{on - off:.1f} ms")


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
