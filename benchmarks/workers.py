"""32 nodes whose agents sleep 2 s, on one worker and on four. Each worker has one thread."""

import json
import subprocess
import time
from pathlib import Path

from benchmarks.measure import BIN, heading, measure, row
from benchmarks.runs import RULES, project

SIZE = 32


def run(scratch: Path) -> None:
    heading("32 nodes", "One worker", "Four workers", "Ratio")
    for goal, reviewed in (("to their receipts", True), ("to main", False)):
        one, four = (_seconds(scratch / f"workers-{n}-{reviewed}", n, reviewed) for n in (1, 4))
        row(goal, f"{one:.1f} s", f"{four:.1f} s", f"{one / four:.1f}x")


def _seconds(folder: Path, workers: int, reviewed: bool) -> float:
    def start(name: str, ready: str, *words: str) -> None:
        here = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        with (folder / name).open("w") as log:
            started.append(subprocess.Popen([BIN / "dask", *words, *here], cwd=folder, stderr=log))
        while ready not in (folder / name).read_text() and started[-1].poll() is None:
            time.sleep(0.1)

    started: list[subprocess.Popen[bytes]] = []
    folder.mkdir()
    try:
        start("log", "Scheduler at", "scheduler", "--port=0", "--scheduler-file=address")
        time.sleep(0.5)
        address = json.loads((folder / "address").read_text())["address"]
        for number in range(workers):
            own = ("--no-nanny", "--nthreads=1", f"--local-directory=worker-{number}")
            start(f"log-{number}", "Registered to", "worker", address, *own)
        rules = RULES.format(slots=8).replace("always = false", f"always = {json.dumps(reviewed)}")
        rules += f'workers.scheduler = "{address}"\n'
        root = project(folder / "project", [2] * SIZE, [[]] * SIZE, rules)
        seconds = measure(["doit"], root, (1, 2) if reviewed else (0,), runs=1).seconds
        status = subprocess.check_output([BIN / "gddc", "status", "--json"], cwd=root)
        ends = {node["waiting_on"] or node["state"] for node in json.loads(status)["nodes"]}
        if ends != {"human-review" if reviewed else "closed"}:
            raise SystemExit(f"the nodes in {root} ended as {ends}")
        return seconds
    finally:
        for process in started:
            process.kill()
            process.wait()
