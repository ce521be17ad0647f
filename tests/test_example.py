"""The example, from the checkout and from each kind of install."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig

import pytest
from desk import Desk
from world import CHECKOUT


def play(shell, gddc):
    """Runs the demo, and then the commands that it prints."""
    output = shell.run(gddc, "demo", shell.root, cwd=shell.home)
    for line in shell.stdout.rpartition("and go on:\n")[2].splitlines()[:-2]:
        last = shell.run(*shlex.split(line), cwd=shell.home, code=None if "doit" in line else 0)
    assert last.count("landed on main") == 3
    return output


@pytest.mark.slow
def test_the_example_runs_to_its_end(shell):
    output = play(shell, "gddc")
    for shown in (
        "replay prepared edits",
        "$ gddc compile",
        "unit is red",
        "repairs `unit`",
        "leaves the train: it conflicts in notes/__init__.py",
        "both add to README.md, and both are kept",
        "wait at human-review",
    ):
        assert shown in output
    assert shell.states() == {
        "tags": "closed",
        "edit": "closed",
        "guide": "closed",
        "search": "human-review",
        "export-csv": "g1",
        "purge": "plan",
        "sync": "human-review",
        "v1": "pending",
    }
    colors = {name: node["color"] for name, node in shell.status().items()}
    assert (colors["guide"], colors["tags"], colors["purge"]) == ("green", "yellow", "red")
    shell.gddc("gate", "G1", "ok", "export-csv")
    shell.gddc("gate", "plan", "ok", "purge")
    shell.doit()
    for words in (["search"], ["export-csv"], ["purge"], ["sync", "--variant", "2"]):
        shell.gddc("review", words[0], "accept", *words[1:])
    shell.doit()
    shell.gddc("review", "v1", "accept")
    shell.doit(code=0)
    notes = shell.root / "examples/notes"
    assert "3 scenarios passed" in shell.run("python3", "-m", "behave", cwd=notes)
    shell.run("python3", "-m", "notes", "add", "Rest #home", cwd=notes)
    assert shell.run("python3", "-m", "notes", "search", "#home", cwd=notes) == "1. Rest #home\n"


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.slow
def test_an_install_runs_the_example_and_the_desk_away_from_the_checkout(shell, source):
    clone, venv = shell.folder / "clone", shell.folder / "venv"
    for name in ("gddc", "templates", "graphs", "examples"):
        shutil.copytree(CHECKOUT / name, clone / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(CHECKOUT / name, clone)
    if source == "wheel":
        shell.run(sys.executable, "-m", "build", "--no-isolation", clone)
        [package] = clone.glob("dist/*.whl")
    else:
        for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "All"]):
            shell.git("-C", clone, *words)
        package = f"git+file://{clone}"
    # The new environment borrows this one's libraries, so that the test needs no network.
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    [site] = venv.glob("lib/*/site-packages")
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    options = [
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "--ignore-installed",
        "--no-compile",
    ]
    shell.run(venv / "bin/python", "-m", "pip", "install", *options, package)
    doit = venv / "bin/doit"
    doit.write_text(f"#!{venv}/bin/python\nfrom doit.__main__ import main\nmain()\n")
    doit.chmod(0o755)
    shutil.rmtree(clone)
    shell.env["PATH"] = os.fspath(shell.tools)
    assert str(site) in shell.run(venv / "bin/python", "-c", "import gddc; print(gddc.__file__)")
    play(shell, venv / "bin/gddc")
    desk = Desk(shell, "--no-open", program=venv / "bin/gddc").sign_in()
    files = re.findall(r'"(/static/[^"]+)"', desk.request("GET", "/").text)
    assert files and {desk.request("GET", path).status for path in files} == {200}
    assert "notes/search" in desk.page("/")
