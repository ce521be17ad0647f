"""SIGKILL at each durable step of a node's life changes nothing about how it ends."""

import shutil
import signal

import pytest
from world import DONE_OR_WAITS, LONG, wait_until

from gddc.host import locks

SHARES = 2 if LONG else 24
"""The steps are dealt out in turn. A short run takes only the first share."""
DELICATE = ("after CallEnded Round", "before TriedOnBase")
"""A short run also takes these, where a job's result is not yet known everywhere."""


def to_review(world):
    world.git("init", "-q", "--bare", world.folder / "remote.git")
    world.git("remote", "add", "origin", world.folder / "remote.git")
    world.rules(push_main=True)
    world.node("a")
    world.script("builder-build", 'usual; [ "$N" != 1 ] || put src/a.txt BAD')
    world.gddc("compile")


def to_main(world):
    to_review(world)
    world.doit()
    world.commit({"other.txt": "main has moved\n"})
    world.accept("a")


def off_main(world):
    to_review(world)
    world.rules(review={"after_merge": True})
    world.go()
    world.gddc("review", "a", "block")


def beside_a_sibling(world, script):
    """`a` has its receipt, and `b` is yet to be built."""
    world.commit({"src/list": "start\n"})
    world.quick(g3=None)
    world.script("builder-build", script)
    world.node("a", paths=["src/"])
    world.node("b", paths=["src/"])
    world.add_remote()
    world.go("g/a")


def through_a_conflict(world):
    beside_a_sibling(world, 'put src/list "$(git show main:src/list) $GDDC_NODE"')


def red_only_together(world):
    fits = "! grep -qs 'work 1' src/b.txt || test ! -e src/a.txt"
    world.rules(g2={"unit": world.logged("unit", fits)})
    beside_a_sibling(world, "usual")


def as_a_train(world):
    world.rules(push_main=True, release={"promote": "true"})
    beside_a_sibling(world, "echo $GDDC_NODE >> src/list")
    world.doit()
    world.teammate_pushes({"other.txt": "main has moved\n"})
    world.accept("b", "a")


def end_state(world):
    branches = world.git(
        "for-each-ref", "--format=%(refname) %(tree)", "refs/heads", "refs/remotes"
    )
    return {
        "states": world.states(),
        "calls": (world.log / "calls").read_text(),
        "checks": sorted((world.log / "checks").read_text().splitlines()),
        "branches": branches,
        "main": world.git("log", "--format=%s", "main"),
        "remote": world.git("-C", world.folder / "remote.git", "log", "--all", "--format=%s"),
        "checkout": world.git("status", "--porcelain"),
    }


@pytest.mark.parametrize("share", range(SHARES if LONG else 1))
@pytest.mark.parametrize(
    ("phase", "state"),
    [
        (to_review, "human-review"),
        (to_main, "closed"),
        (off_main, "rejected"),
        (through_a_conflict, "human-review"),
        (red_only_together, "human-review"),
        (as_a_train, "closed"),
    ],
)
@pytest.mark.slow
def test_a_killed_run_ends_as_an_undisturbed_one(world, tmp_path_factory, phase, state, share):
    phase(world)
    saved = shutil.copytree(world.folder, tmp_path_factory.mktemp("saved") / "w", symlinks=True)
    steps = world.killed_at(0)
    wanted, differing = end_state(world), {}
    assert (set(wanted["states"].values()), len(steps) > 10) == ({state}, True)
    print(f"{len(steps)} steps")
    delicate = [n for n, step in enumerate(steps, 1) if step in DELICATE and not LONG]
    for number in sorted({*range(1 + share, len(steps) + 1, SHARES), *delicate}):
        shutil.rmtree(world.folder)
        shutil.copytree(saved, world.folder, symlinks=True)
        world.killed_at(number)
        assert world.code == -signal.SIGKILL or number > len(steps) * 0.8, "threads vary the count"
        output = world.doit(code=DONE_OR_WAITS)
        if changed := {k: v for k, v in end_state(world).items() if v != wanted[k]}:
            differing[f"{number}: {steps[number - 1]}"] = (changed, output)
        assert not any(map(locks.is_held, world.root.glob(".gddc/locks/*/*")))
    assert not differing, "\n".join(f"{step} {what}" for step, what in differing.items())


@pytest.mark.slow
def test_a_move_that_a_reboot_cut_short_in_the_checkout_is_finished(world):
    world.quick()
    world.commit({"src/old.txt": "old\n"})
    world.node("a", paths=["src/**"])
    world.script("builder-build", "put src/new.txt complete; put src/old.txt changed")
    world.go()
    world.accept("a")
    # This git dies with its run, one file and a half into the move.
    real = (world.tools / "git").resolve()
    (world.tools / "git").unlink()
    (world.tools / "git").write_text(
        f'#!/bin/sh\ncase "$*" in *--ff-only*)\n'
        f"  touch .git/index.lock; rm src/old.txt; printf comp > src/new.txt\n"
        f'  kill -9 $PPID; exit 1;;\nesac\nexec {real} "$@"\n'
    )
    (world.tools / "git").chmod(0o755)
    world.write("README.md", "my own edit\n")
    run = world.start("doit")
    wait_until(lambda: run.poll() == -signal.SIGKILL)
    (world.tools / "git").unlink()
    world.offer("git")
    world.doit(code=0)
    assert (world.landed(), (world.root / "src/new.txt").read_text()) == (["a"], "complete\n")
    assert world.git("status", "--porcelain", "-uno") == "M README.md"
