"""`push_main`, with teammates and with a remote that fails."""

import os
import shutil
import signal

import pytest
from world import needs_sandbox, require, wait_until

pytestmark = pytest.mark.slow


@pytest.fixture
def team(world):
    told = f"cat >> {world.log}/told"
    world.quick(push_main=True, review={"always": False}, notify={"command": told})
    world.node("a")
    world.add_remote()
    return world


def on_remote(world):
    return set(world.git("-C", world.remote, "ls-tree", "-r", "--name-only", "main").split())


def hook(world, text):
    world.write("../remote.git/hooks/pre-receive", f"#!/bin/sh\n{text}\n")
    (world.remote / "hooks/pre-receive").chmod(0o755)


def stricter(world):
    return {"rules.toml": (world.root / "rules.toml").read_text().replace("BAD", "'work 1'")}


@needs_sandbox
@pytest.mark.parametrize("when", ["before the run", "during its call", "during its push"])
def test_a_teammates_push_is_a_move(team, when):
    team.rules(g3={"full": team.logged("$(ls | grep -c theirs)")})
    team.publish()
    if when == "before the run":
        team.teammate_pushes({"theirs": ""})
        team.unpause()
    if when == "during its push":
        wait = f"touch {team.log}/paused; until test -e {team.log}/go; do sleep 0.05; done"
        hook(team, f"test -e {team.log}/paused || {{ {wait}; }}")
    else:
        team.script("builder-build", "usual; pause")
    run = team.paused_run()
    if when != "before the run":
        team.teammate_pushes({"theirs": ""})
        team.unpause()
    run.communicate()
    assert (run.returncode, team.calls(), team.checks()[-1]) == (0, ["a builder-build"], "a 1")
    assert team.git("-C", team.remote, "rev-parse", "main") == team.git("rev-parse", "main")


@needs_sandbox
@pytest.mark.parametrize("command", ["doit", "gddc launch a", "gddc heartbeat"])
@pytest.mark.parametrize("early", [True, False])
def test_rules_that_a_teammate_pushes_hold_at_once(team, command, early):
    team.script("builder-build", "usual; pause")
    team.gddc("compile")
    if early:
        team.teammate_pushes(stricter(team))
    run = team.start(*command.split())
    team.until_paused()
    if not early:
        team.teammate_pushes(stricter(team))
    team.unpause()
    output = run.communicate()[0]
    assert run.returncode == 0, output
    assert team.git("-C", team.remote, "show", "main:src/a.txt") == "work 2"


def test_unpushed_commits_are_built_on_and_diverged_ones_stop_all(team):
    team.commit({"mine": ""})
    team.teammate_pushes({"theirs": ""})
    assert "have diverged" in team.tick(code=1)
    assert (team.calls(), "have diverged" in (team.log / "told").read_text()) == ([], True)
    team.run("sh", "-c", team.status()["a"]["reason"].rpartition("run: ")[2])
    team.tick()
    assert {"mine", "theirs", "src/a.txt"} <= on_remote(team)


def test_a_landing_that_someone_reset_on_the_remote_is_not_pushed_again(team):
    team.go(code=0)
    team.git("-C", team.remote, "update-ref", "refs/heads/main", "main^")
    team.node("b")
    assert "have diverged" in team.go()
    team.run("sh", "-c", team.status()["b"]["reason"].rpartition("run: ")[2])
    team.doit()
    assert team.states() == {"a": "rolled-back", "b": "closed"}
    assert "src/a.txt" not in on_remote(team)


def test_a_merge_by_hand_is_pushed_only_as_a_tip_that_is_green(team):
    team.rules(review={"always": True})
    team.go()
    team.accept("a")
    team.git("merge", "-q", "change/a")
    team.commit({"src/mine.txt": "BAD"})
    assert "`unit` is red on main" in team.doit()
    assert "src/a.txt" not in on_remote(team)
    team.commit({"src/mine.txt": "mended"})
    team.doit(code=0)
    assert (team.code, team.calls(), "src/a.txt" in on_remote(team)) == (
        0,
        ["a builder-build"],
        True,
    )


def test_a_spikes_decision_is_pushed_only_on_a_tip_that_is_green(team):
    team.node("a", kind="Spike")
    team.go()
    team.accept("a")
    team.commit({"src/mine.txt": "BAD"})
    assert "`unit` is red on main" in team.doit()
    assert "src/mine.txt" not in on_remote(team)
    team.commit({"src/mine.txt": "mended"})
    team.doit(code=0)
    assert (team.code, "docs/adr/a.md" in on_remote(team)) == (0, True)


def test_a_refused_push_leaves_main_as_it_was_and_fails_the_tick(team):
    hook(team, "echo Protected branch; exit 1")
    assert "Protected branch" in team.tick(code=1)
    assert (team.landed(), "Protected branch" in (team.log / "told").read_text()) == ([], True)


def test_a_push_that_arrives_after_it_was_given_up_is_the_landing(team):
    team.rules(review={"always": True, "after_merge": True})
    hook(team, "exit 1")
    team.go()
    hook(team, "")
    landing = team.git("rev-list", "--all", "--grep=Gddc-Node")
    team.git("push", "-q", "origin", f"{landing}:main")
    team.doit()
    assert (team.landed(), team.states()) == (["a"], {"a": "human-review"})


def test_a_landing_that_the_checkout_cannot_take_yet_is_not_made_twice(team):
    team.write("src/a.txt", "mine")
    assert "your own copy of src/a.txt" in team.go()
    (team.root / "src/a.txt").unlink()
    team.doit(code=0)
    assert (team.code, team.landed()) == (0, ["a"])


@pytest.fixture(params=["fetch", "push"])
def stalling(team, request):
    service = {"fetch": "uploadpack", "push": "receivepack"}[request.param]
    stall = f"echo $$ > {team.log}/paused; sleep 120 #"
    team.git("config", f"remote.origin.{service}", stall)
    return team


def has_ended(world):
    try:
        os.kill(int((world.log / "paused").read_text()), 0)
    except ProcessLookupError:
        return True
    return False


def test_a_stalled_transfer_is_ended(stalling):
    stalling.rules(limits={"remote_seconds": 1})
    stalling.git("commit", "-qam", "Less patience")
    assert "was silent for 1 s" in stalling.tick(code=1)
    assert "was silent for 1 s" in (stalling.log / "told").read_text()
    wait_until(lambda: has_ended(stalling))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_ends_a_stalled_transfer_and_the_next_run_goes_on(stalling, number):
    run = stalling.paused_run()
    os.killpg(run.pid, number)
    assert "Traceback" not in run.communicate(timeout=20)[0]
    assert run.returncode > 0
    wait_until(lambda: has_ended(stalling))
    stalling.git("remote", "remove", "origin")
    stalling.git("remote", "add", "origin", stalling.remote)
    stalling.doit(code=0)
    assert (stalling.landed(), stalling.calls()) == (["a"], ["a builder-build"])


def test_lfs_objects_reach_the_remote(team):
    require(shutil.which("git-lfs"), "git-lfs")
    team.offer("git-lfs")
    team.git("lfs", "install")
    team.commit({".gitattributes": "src/*.txt filter=lfs -text\n"})
    team.go(code=0)
    assert team.git("show", "main:src/a.txt").startswith("version ")
    team.git("clone", "-q", f"file://{team.remote}", team.folder / "fresh")
    assert (team.folder / "fresh/src/a.txt").read_text() == "work 1\n"
    assert team.git("status", "--porcelain") == ""
