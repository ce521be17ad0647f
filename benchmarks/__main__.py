"""`python -m benchmarks [NAME...]` prints a table for each benchmark, or for those named."""

import importlib
import os
import platform
import sys
import tempfile
from pathlib import Path

BENCHMARKS = (
    "graph_size",
    "commands",
    "shapes",
    "runs",
    "train",
    "diff",
    "desk",
    "heartbeat",
    "sandbox",
    "checks",
    "workers",
    "backlog",
)

print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
with tempfile.TemporaryDirectory(prefix="gddc-benchmark-") as scratch:
    for name in sys.argv[1:] or BENCHMARKS:
        importlib.import_module(f"benchmarks.{name}").run(Path(scratch).resolve())
