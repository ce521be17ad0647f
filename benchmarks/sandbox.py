"""What the sandbox adds to a job's start, and how fast a download is through its proxy."""

import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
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

CALLS = range(100)
WAYS = ((bubblewrap, "private"), (bubblewrap, "shared"), (landlock, "shared"), (seatbelt, "shared"))
MEGABYTE, MEGABYTES = bytes(1_000_000), 1_000
DOWNLOADS = {
    "Through a tunnel, as for HTTPS": "--noproxy '' --proxytunnel",
    "As plain HTTP through the proxy": "--noproxy ''",
    "From a `localhost` entry": "",
}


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

    def seconds(command: str, **rules: object) -> float:
        terms = replace(turn.site.terms, fence=Fence.of(Sandbox(**rules)))
        site = replace(turn.site, terms=terms)
        began = time.perf_counter()
        assert run_shell(site, site.folder("benchmark"), command, place, "check").ok
        return time.perf_counter() - began

    heading("Sandbox", "A call of `true`", "With the sandbox off", "Added")
    for sandbox, network in WAYS:
        if sandbox.works():
            choice.available = lambda sandbox=sandbox: sandbox
            pairs = [(seconds("true", network=network), seconds("true", mode="off")) for _ in CALLS]
            on, off = (statistics.median(each) * 1000 for each in zip(*pairs, strict=True))
            row(f"{sandbox.NAME}, {network}", f"{on:.1f} ms", f"{off:.1f} ms", f"{on - off:.1f} ms")
    if bubblewrap.works():
        choice.available = lambda: bubblewrap
        _downloads(seconds)


class Endless(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200)
        self.send_header("Content-Length", str(MEGABYTES * len(MEGABYTE)))
        self.end_headers()
        for _ in range(MEGABYTES):
            self.wfile.write(MEGABYTE)

    def log_message(self, *_: object) -> None:
        pass


def _downloads(seconds: Callable[..., float]) -> None:
    with ThreadingHTTPServer(("127.0.0.1", 0), Endless) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        host = f"localhost:{server.server_port}"
        heading("A download", "From a job", "With a shared network")
        for name, options in DOWNLOADS.items():
            command = f"curl -fsS -o /dev/null {options} http://{host}/"
            own = statistics.median(seconds(command, hosts=(host,)) for _ in range(3))
            plain = seconds(f"curl -fsS -o /dev/null http://{host}/", network="shared")
            row(name, *(f"{MEGABYTES / took:,.0f} MB/s" for took in (own, plain)))
        server.shutdown()


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
