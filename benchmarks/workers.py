"""32 nodes whose agents sleep 2 s, on one worker and on four. Each worker has one thread."""

import json
import subprocess
import time
from pathlib import Path

from benchmarks.measure import BIN, heading, measure, row
from benchmarks.runs import RULES, project

SIZE = 32
ONE_CALL = RULES.format(slots=8)
CRITIC = ["sh", "-c", "sleep 2; echo verdict: ok > $GDDC_OUT/result.yaml"]
EVERY_GATE = ONE_CALL.replace("tests_first = false, reviewer = false", "")
EVERY_GATE += f'reviewer.executor = "critic"\nexecutors.critic.command = {json.dumps(CRITIC)}\n'
CASES = {
    "Two calls each, to main": EVERY_GATE,
    "One call each, to main": ONE_CALL,
    "One call each, to their receipts": ONE_CALL.replace("always = false", "always = true"),
}


def run(scratch: Path) -> None:
    heading("32 nodes", "One worker", "Four workers", "Ratio")
    for number, (case, rules) in enumerate(CASES.items()):
        one, four = (_seconds(scratch / f"workers-{number}-{n}", n, rules) for n in (1, 4))
        row(case, f"{one:.1f} s", f"{four:.1f} s", f"{one / four:.1f}x")


def _seconds(folder: Path, workers: int, rules: str) -> float:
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
        reviewed = "always = true" in rules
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
