"""An idle tick beside an idle `doit`."""

import subprocess
import sys
from pathlib import Path

from benchmarks.generate import generate, git, land_first_half
from benchmarks.measure import heading, measure, row

SIZE = 1_000


def run(scratch: Path) -> None:
    root = scratch / "heartbeat"
    subprocess.run([sys.executable, "-m", __name__, root], check=True)
    measure(["gddc", "heartbeat"], root, runs=1)
    tick, doit = measure(["gddc", "heartbeat"], root, runs=11), measure(["doit"], root, (1,), 11)
    heading("Nodes", "Idle `heartbeat`", "Idle `doit`", "Ratio")
    row(
        f"{SIZE:,}",
        f"{tick.seconds:.2f} s",
        f"{doit.seconds:.2f} s",
        f"{tick.seconds / doit.seconds:.2f}",
    )


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    generate(folder, SIZE)
    land_first_half(folder, SIZE)
    git(folder, "add", "graphs", "rules.toml")
    git(folder, "commit", "--quiet", "--message=The plan")
