"""A project that a released gddc left in mid-work goes on, and repeats no call."""

import subprocess
from contextlib import contextmanager

import pytest
from world import CHECKOUT, needs_sandbox, require

RELEASED = "10308c3"

pytestmark = [pytest.mark.slow, needs_sandbox]


@pytest.fixture
def as_released(world):
    """Inside it, the installed commands run the released code."""
    archive = subprocess.run(["git", "archive", RELEASED], cwd=CHECKOUT, capture_output=True)
    require(archive.returncode == 0, f"a clone that has the commit {RELEASED}")
    code = world.folder / "released"
    code.mkdir()
    subprocess.run(["tar", "-xC", code, "gddc", "templates"], input=archive.stdout, check=True)
    ledger = code / "gddc/state/ledger.py"  # it was written for a Python that took this by position
    ledger.write_text(ledger.read_text().replace("self._path, 60,", "self._path, timeout=60,"))

    @contextmanager
    def released():
        world.env["PYTHONPATH"] = str(code)
        yield
        del world.env["PYTHONPATH"]
        assert not (world.root / ".gddc/ledger.sqlite").is_symlink(), "today's code has run"

    return released


@pytest.mark.parametrize("compiles", [True, False])
def test_nodes_at_every_stage_go_on(world, as_released, compiles):
    world.rules(
        worktree={"setup": "mkdir -p made; touch made/file"},
        versions={"changelog": "CHANGELOG.md"},
        review={"build_ahead": 1},
    )
    for name in ("closed", "accepted", "blocked", "parked", "running"):
        world.node(name)
    world.node("ahead", depends_on=["accepted"])
    world.publish()
    world.script("running.builder-build", "pause; usual")
    with as_released():
        world.go("g/closed", "g/ahead", "g/blocked", "g/parked")
        world.accept("closed")
        world.doit("g/closed", code=0)
        world.accept("accepted", "ahead")
        world.gddc("review", "blocked", "block")
        world.gddc("park", "parked", "Not now", code=1)
        world.paused_run("g/running").kill()
    world.calls()
    world.collect_garbage()
    if compiles:
        world.gddc("compile")
    run = world.start("doit")
    assert world.states()["running"] == "building"
    world.unpause()
    run.communicate()
    assert world.states() == {
        **dict.fromkeys(("closed", "accepted", "ahead"), "closed"),
        "blocked": "rejected",
        "parked": "parked",
        "running": "human-review",
    }
    world.git("clean", "-xfdq")
    world.gddc("launch", "parked")
    world.accept("parked", "running")
    world.doit()
    assert (len(world.landed()), world.calls()) == (5, ["running reviewer"])
    assert "made/file" not in world.files()


def test_a_landing_whose_push_was_refused_is_checked_with_the_teammates_commit(world, as_released):
    world.quick(push_main=True, review={"always": False})
    world.rules(g3={"full": "! test -e theirs -a -e src/a.txt"})
    world.node("a")
    world.add_remote()
    world.teammate_pushes({"theirs": ""})
    with as_released():
        assert "refused the push" in world.go()
    assert "git pull --rebase" in world.go()
    world.git("pull", "-q", "--rebase", "origin", "main")
    assert "`full` is red on main" in world.doit()
    world.git("rm", "-q", "theirs")
    world.git("commit", "-qm", "Mend main")
    world.doit(code=0)
    assert (world.code, world.calls()) == (0, ["a builder-build"])
    assert world.git("-C", world.remote, "rev-parse", "main") == world.git("rev-parse", "main")
