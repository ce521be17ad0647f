"""`diff` of a one-node edit, beside `check`."""

from pathlib import Path

from benchmarks.generate import generate, git, name
from benchmarks.measure import heading, measure, row

SIZE = 10_000


def run(scratch: Path) -> None:
    root = scratch / "diff"
    generate(root, SIZE)
    git(root, "init", "--quiet", "--initial-branch=main")
    git(root, "add", ".")
    git(root, "-c", "gc.auto=0", "commit", "--quiet", "--message=Plan")
    edited = root / f"graphs/bench/nodes/{name(7)}.yaml"
    edited.write_text(edited.read_text().replace("part7/**", "**"))
    git(root, "-c", "gc.auto=0", "commit", "--quiet", "--all", "--message=Widen")
    check = measure(["gddc", "check"], root, runs=3).seconds
    diff = measure(["gddc", "diff", "HEAD^"], root, runs=3).seconds
    heading("Nodes", "`diff`", "`check`", "Ratio")
    row(f"{SIZE:,}", f"{diff:.2f} s", f"{check:.2f} s", f"{diff / check:.2f}")
