"""Each command at 10,000 nodes and 200,000 ledger rows, beside itself at a tenth of that."""

import subprocess
import sys
from pathlib import Path

from benchmarks.generate import generate, land_first_half, name
from benchmarks.measure import heading, measure, row

SIZES = (1_000, 10_000)
COMMANDS = (
    "gddc status --json", "gddc board", "gddc board --html", "gddc report", "gddc graph",
    "gddc review NODE", "gddc inbox NODE", "gddc classify NODE",
    "gddc launch NODE", "doit NODE", "doit list --all", "doit info NODE:g2",
    "doit clean", "gddc new-change extra --title T --paths src/extra.py",
)  # fmt: skip


def run(scratch: Path) -> None:
    roots = {size: scratch / f"commands-{size}" for size in SIZES}
    for size, root in roots.items():
        generate(root, size)
        measure(["gddc", "compile"], root, runs=1)
        subprocess.run([sys.executable, "-m", __name__, root, str(size)], check=True)
        measure(["doit"], root, codes=(1, 2), runs=1)
    heading("Command", *(f"{size:,} nodes" for size in SIZES), "Growth", "Memory")
    for command in COMMANDS:
        codes = (0, 1, 2) if command.endswith(("launch NODE", "doit NODE", ":g2")) else (0,)
        small, large = (
            measure(command.replace("NODE", f"bench/{name(size - 1)}").split(), root, codes, 1)
            for size, root in roots.items()
        )
        row(
            f"`{command}`",
            f"{small.seconds:.2f} s",
            f"{large.seconds:.2f} s",
            f"{large.seconds / small.seconds:.1f}x",
            f"{large.megabytes:.0f} MB",
        )


if __name__ == "__main__":
    land_first_half(Path(sys.argv[1]), int(sys.argv[2]))
