"""Times a command, and prints the rows of a Markdown table."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

BIN = Path(sys.executable).parent


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float


def measure(
    argv: list[str],
    cwd: Path,
    codes: tuple[int, ...] = (0,),
    runs: int = 5,
    before: Callable[[], object] = list,
) -> Timing:
    """The median wall time, and the peak memory. `before` runs ahead of each run, untimed."""
    env = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    times, peak = [], 0
    for _ in range(runs):
        before()
        began = time.perf_counter()
        quiet = subprocess.DEVNULL
        process = subprocess.Popen(argv, cwd=cwd, env=env, stdout=quiet, stderr=quiet)
        _, status, usage = os.wait4(process.pid, 0)
        times.append(time.perf_counter() - began)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in codes:
            raise SystemExit(f"{argv} exited with {process.returncode} in {cwd}")
        peak = max(peak, usage.ru_maxrss)
    return Timing(statistics.median(times), peak / (1e6 if sys.platform == "darwin" else 1e3))


def heading(*columns: str) -> None:
    print()
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)
