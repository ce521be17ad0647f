"""The desk's pages beside `gddc status`, and its first screen of a diff beside `git diff`."""

import json
import re
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

from benchmarks.generate import generate, git, land_first_half, name
from benchmarks.measure import BIN, heading, measure, row

Get = Callable[..., str]
SIZES, FILE_COUNTS = (100, 10_000), (50, 5_000)
FILES_ON_A_SCREEN = 3
RULES = """\
g2.unit = "true"
color.yellow = {tests_first = false, reviewer = false}
builder.executor = "maker"
executors.maker.command = ["sh", "-c", "sed -i 's/= 1/= 2 + 1/' src/*/*.py"]
"""


@contextmanager
def desk(root: Path) -> Iterator[Get]:
    """Gives what asks a new desk for some HTML. It has read nothing of the project yet."""
    argv = [BIN / "gddc", "serve", "--port", "0", "--no-open"]
    with subprocess.Popen(argv, cwd=root, stdout=subprocess.PIPE, text=True) as process:
        host, code = re.findall(r"//(.*)/#code=(.*)", process.stdout.readline())[0]
        connection = HTTPConnection(host)
        connection.request("POST", "/api/session", json.dumps({"code": code}))
        headers = {"X-Gddc-Secret": json.load(connection.getresponse())["secret"]}

        def get(what: str, **query: object) -> str:
            connection.request("GET", f"/api/{what}?{urlencode(query)}", headers=headers)
            return json.load(connection.getresponse())["html"]

        try:
            yield get
        finally:
            connection.close()
            process.terminate()


def timed(root: Path, *requests: Callable[[Get], object]) -> list[float]:
    """The median time of each, in turn, on five new desks."""
    times: list[list[float]] = [[] for _ in requests]
    for _ in range(5):
        with desk(root) as get:
            for request, taken in zip(requests, times, strict=True):
                began = time.perf_counter()
                request(get)
                taken.append(time.perf_counter() - began)
    return list(map(statistics.median, times))


def first_screen(get: Get) -> None:
    page = get("page", path="/node/g/a")
    old, new = re.findall(r'data-old="(\w+)" data-new="(\w+)"', page)[0]
    for file in re.findall(r'data-file="(\d+)"', page)[:FILES_ON_A_SCREEN]:
        assert "added" in get("file", node="g/a", old=old, new=new, file=file)


def with_a_diff(root: Path, files: int) -> None:
    lines = [f"def function_{n}(value):\n    total = {n}\n    return total\n" for n in range(40)]
    for number in range(files):
        (path := root / f"src/part{number // 50}/file{number}.py").parent.mkdir(0o755, True, True)
        path.write_text(f"# File {number}\n" + "\n\n".join(lines))
    (root / "graphs/g/nodes").mkdir(parents=True)
    (root / "graphs/g/nodes/a.yaml").write_text("title: Edit all\npaths: [src/**]\n")
    (root / "rules.toml").write_text(RULES)
    for words in (("init", "-q", "-b", "main"), ("add", "."), ("commit", "-qm", "Start")):
        git(root, *words)
    measure(["gddc", "launch", "a"], root, runs=1)


def run(scratch: Path) -> None:
    heading("Page", "Nodes", "`gddc status`", "As the first page", "Again", "First, of `status`")
    for size in SIZES:
        generate(root := scratch / f"desk-{size}", size)
        measure(["gddc", "compile"], root, runs=1)
        land_first_half(root, size)
        status = measure(["gddc", "status"], root).seconds
        for path in ("/", f"/node/bench/{name(size - 1)}", "/live", "/graph", "/costs"):
            first, again = timed(root, *[lambda get, path=path: get("page", path=path)] * 2)
            seconds = (f"{each:.3f} s" for each in (status, first, again))
            row(f"`{path}`", f"{size:,}", *seconds, f"{first / status:.2f}x")
    heading("Files", "`git diff`", "First screen", "Of `git diff`")
    for files in FILE_COUNTS:
        with_a_diff(root := scratch / f"desk-diff-{files}", files)
        plain = measure(["git", "diff", "main", "change/a"], root).seconds
        _, screen = timed(root, lambda get: get("page", path="/"), first_screen)
        row(f"{files:,}", f"{plain:.3f} s", f"{screen:.3f} s", f"{screen / plain:.2f}x")
