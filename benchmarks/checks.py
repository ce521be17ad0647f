"""What a node's check takes with the rules of `gddc init`, beside the same command by hand.

It installs from PyPI.
"""

import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.generate import git
from benchmarks.measure import BIN, heading, row
from gddc.app.trying import graphs_to_try
from gddc.host.jobs import Jobs
from gddc.host.layout import Layout
from gddc.model.node import Check
from gddc.model.plan import PlannedNode
from gddc.runtime.checks.checking import order_for
from gddc.runtime.jobs import check_job
from gddc.runtime.jobs.job import Job
from gddc.runtime.jobs.site import local_site
from gddc.state.ledger.events import Head
from gddc.state.query.work_repo import WorkRepo

RUNS = range(7)
BACK_ENDS = {"hatchling": "hatchling.build", "setuptools": "setuptools.build_meta"}
PROJECT = """[build-system]
requires = ["{}"]
build-backend = "{}"
[project]
name = "shop"
version = "1"
"""
TEST = "import time\nimport shop\ndef test_shop():\n    time.sleep(0.75)\n"


def run(scratch: Path) -> None:
    heading("Project", "Installer", "A node's check", "By hand", "Added")
    for name, back_end in BACK_ENDS.items():
        ((root := scratch / name) / "tests").mkdir(parents=True)
        (root / "pyproject.toml").write_text(PROJECT.format(name, back_end))
        (root / "shop.py").touch()
        (root / "tests/test_shop.py").write_text(TEST)
        git(root, "init", "--quiet", "--initial-branch=main")
        git(root, "add", ".")
        git(root, "commit", "--quiet", "--message=Start")
        compare(root, scratch)


def compare(repo: Path, scratch: Path) -> None:
    """Prints a row for each installer, for a repo that pytest checks."""
    for installer in ("uv", "pip"):
        root, tools = scratch / installer / repo.name, scratch / installer / "tools"
        tools.mkdir(parents=True, exist_ok=True)
        if installer == "uv":
            shutil.copy(shutil.which("uv") or BIN / "uv", tools)
        git(scratch, "clone", "--quiet", str(repo), str(root))
        path = os.pathsep.join((str(tools), f"{sys.base_prefix}/bin", os.defpath))
        env = os.environ | {"PATH": path, "PYTHONDONTWRITEBYTECODE": ""}
        subprocess.run([sys.executable, "-m", __name__, root, installer], env=env, check=True)


def _main(root: Path, installer: str) -> None:
    def by_hand(command: str) -> float:
        began = time.perf_counter()
        subprocess.run(command, shell=True, cwd=root, check=True, capture_output=True)
        return time.perf_counter() - began

    def for_a_new_node(number: int) -> float:
        """Its checkout, `setup` and the check. Only the package cache is warm."""
        began = time.perf_counter()
        node = PlannedNode(graph.name, f"n{number}", "", "", 0, "", "")
        site = local_site(layout, work, graph.rules, node, Jobs(layout), ())
        order = order_for(site, "g2", check, head)
        [ran] = check_job.run(site, Job(site.terms, head, checks=(order,)))
        assert ran.exit.ok
        return time.perf_counter() - began

    subprocess.run([BIN / "gddc", "init"], cwd=root, check=True, capture_output=True)
    [graph] = graphs_to_try(layout := Layout(root), {})
    work, check = WorkRepo(layout, graph), Check("pytest", graph.rules.g2["pytest"])
    tip, tree = work.main_tip(), work.repo.tree_of(work.main_tip())
    head = Head(tip, tip, tree, tree)
    by_hand(f"{graph.rules.worktree.setup} && {check.command}")
    pairs = [(for_a_new_node(number), by_hand(check.command)) for number in RUNS]
    fenced, plain = map(statistics.median, zip(*pairs, strict=True))
    row(root.name, installer, *(f"{took:.2f} s" for took in (fenced, plain, fenced - plain)))


if __name__ == "__main__":
    _main(Path(sys.argv[1]), sys.argv[2])
