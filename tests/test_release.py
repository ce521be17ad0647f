import os
import signal

import pytest
from world import DONE_OR_WAITS

PRE = ["build", "deploy_pre", "tests_pre", "demo"]


@pytest.fixture
def released(world):
    """Production is a file in the log folder that lists the sources."""
    live = world.log / "live"
    live.touch()
    commands = {
        "build": "ls src > artifact",
        "demo": "echo See it at the pre address",
        "promote": f"cp {live} {live}.before; cp artifact {live}",
        "observe": f"! test -e {world.log}/unhealthy || ! echo Errors are up",
        "rollback": f"cp {live}.before {live}",
    }
    steps = {name: world.logged(name, commands.get(name, "true")) for name in (*PRE, *commands)}
    world.quick(
        release=steps,
        g2={"unit": "true"},
        g3=None,
        versions={"mode": "semver", "changelog": "CHANGELOG.md"},
    )
    world.node("a", changelog="A is here", priority="high")
    world.steps = lambda: [line.split()[1] for line in world.checks()]
    world.live = lambda: live.read_text().split()
    return world


def test_pre_comes_before_review_and_the_release_after_the_merge(released):
    released.commit({"CHANGELOG.md": "# Changes\n\n## Unreleased\n\n- Older\n"})
    released.go()
    assert (released.steps(), released.live()) == (PRE, [])
    assert "See it at the pre address" in released.gddc("review", "a")
    released.accept("a")
    assert "Released v0.1.0" in released.doit(code=0)
    assert (released.code, released.steps(), released.live()) == (
        0,
        ["promote", "observe"],
        ["a.txt"],
    )
    assert released.git("rev-parse", "v0.1.0") == released.git("rev-parse", "main")
    assert released.git("show", "main:CHANGELOG.md").endswith(
        "## Unreleased\n\n- A is here\n- Older"
    )
    released.node("b", kind="Hotfix")
    released.rules(review={"always": False})
    assert "Released v0.1.1" in released.go(code=0)


def test_the_changelog_line_is_in_the_tree_that_is_checked_and_never_conflicts(released):
    released.rules(
        g2={"unit": released.logged("$(grep -c ^- CHANGELOG.md)")},
        release=None,
        versions={"mode": "none"},
        parallel={"max": 1},
    )
    released.node("b")
    released.go()
    released.accept("a", "b")
    released.doit(code=0)
    assert (released.landed(), released.checks()[1:]) == (["a", "b"], ["a 1", "b 1", "b 2"])
    assert "CHANGELOG.md" not in released.files("change/a")


def test_review_warns_when_pre_was_replaced_and_launch_puts_it_back(released):
    released.node("b")
    released.go("g/a")
    released.doit("g/b")
    assert "g/b has since replaced it in pre" in released.gddc("review", "a")
    released.steps()
    released.gddc("launch", "a")
    assert released.steps() == PRE
    assert "replaced" not in released.gddc("review", "a")


def test_a_failed_observe_rolls_back_and_reverts_and_a_retry_brings_the_work_back(released):
    (released.log / "unhealthy").touch()
    released.go()
    released.steps()
    assert "rolled-back" in released.gddc("resume", "a", "--g4", "ok", code=1)
    assert (released.steps(), released.live()) == (["promote", "observe", "rollback"], [])
    assert "src/a.txt" not in released.files()
    assert "A is here" not in released.git("show", "main:CHANGELOG.md")
    assert "Gddc-Reverts: g/a" in released.git("log", "-1")
    assert "Errors are up" in released.doit()
    assert (released.steps(), released.git("tag")) == ([], "")
    (released.log / "unhealthy").unlink()
    released.script("builder-build", "true")
    released.gddc("review", "a", "retry")
    released.doit()
    released.gddc("resume", "a", "--g4", "ok")
    assert (released.git("show", "main:src/a.txt"), released.live()) == ("work 1", ["a.txt"])
    assert released.git("show", "main:CHANGELOG.md").count("A is here") == 1


@pytest.mark.slow
def test_a_release_waits_for_unanswered_work_and_then_covers_it_all(released):
    released.rules(review={"after_merge": True})
    released.node("b")
    released.go()
    released.accept("a")
    assert "holds work that is not accepted: g/b" in released.doit()
    released.accept("b")
    released.steps()
    released.doit(code=0)
    assert (released.code, released.steps().count("promote"), released.live()) == (
        0,
        1,
        ["a.txt", "b.txt"],
    )


def test_a_failed_observe_reverts_all_that_the_release_added(released):
    released.rules(review={"after_merge": True})
    released.node("b")
    released.go()
    released.accept("a", "b")
    (released.log / "unhealthy").touch()
    released.doit("g/a")
    assert released.states() == {"a": "rolled-back", "b": "rolled-back"}
    assert not any(name.startswith("src/") for name in released.files())


@pytest.mark.parametrize("step", ["tests_pre", "promote", "rollback"])
@pytest.mark.slow
def test_a_failed_step_parks_until_a_launch(released, step):
    mended = released.log / "mended"
    released.rules(review={"always": False}, release={step: f"test -e {mended} || ! echo It broke"})
    if step == "rollback":
        (released.log / "unhealthy").touch()
    assert f"the release step `{step}` failed" in released.go()
    assert "It broke" in released.gddc("inbox", "a")
    mended.touch()
    released.gddc("launch", "a", code=None)
    assert released.states() == {"a": "rolled-back" if step == "rollback" else "closed"}


@pytest.mark.parametrize("supervisor", ["lives", "dies"])
@pytest.mark.slow
def test_after_a_kill_a_step_is_adopted_or_else_parks_in_doubt(released, supervisor):
    wait = f"touch {released.log}/paused; until test -e {released.log}/go; do sleep 0.05; done"
    released.rules(review={"always": False}, release={"promote": released.logged("promote", wait)})
    run = released.paused_run()
    run.kill()
    if supervisor == "dies":
        [started] = released.root.glob(".gddc/nodes/_releases/*/*-promote/started")
        os.kill(int(started.read_text().split()[0]), signal.SIGKILL)
    released.unpause()
    output = released.doit(code=DONE_OR_WAITS)
    assert released.steps().count("promote") == 1
    assert released.states() == {"a": "closed" if supervisor == "lives" else "parked"}
    assert ("it is not known whether" in output) == (supervisor == "dies")


def test_simulated_steps_say_so_and_tags_are_pushed_with_main(world):
    remote = world.folder / "remote.git"
    world.git("init", "-q", "--bare", remote)
    world.git("remote", "add", "origin", remote)
    world.git("tag", "v1.9.3")
    world.quick(
        release={"simulated": True},
        review={"always": False},
        versions={"mode": "semver"},
        push_main=True,
    )
    world.node("a")
    assert "promote was simulated" in world.go(code=0)
    assert world.git("-C", remote, "rev-parse", "v1.10.0") == world.git("rev-parse", "main")


@pytest.mark.parametrize("top", ["## Unreleased\n\n### Added\n\n", ""])
@pytest.mark.parametrize("owner_deletes_it", [False, True])
@pytest.mark.slow
def test_an_older_changelog_line_that_reads_the_same_is_left_alone(world, top, owner_deletes_it):
    before = f"# Changes\n\n{top}## 1.0\n\n- Make a\n"
    world.commit({"CHANGELOG.md": before})
    world.quick(versions={"changelog": "CHANGELOG.md"}, review={"after_merge": True})
    world.node("a")
    world.go()
    assert world.git("show", "main:CHANGELOG.md").count("- Make a") == 2
    if owner_deletes_it:
        world.commit({"CHANGELOG.md": before})
    world.gddc("review", "a", "block")
    world.doit()
    assert "src/a.txt" not in world.files()
    assert world.git("show", "main:CHANGELOG.md").split() == before.split()
