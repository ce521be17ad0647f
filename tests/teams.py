"""A world that lands its work through pull requests."""

import time

ISSUE = "team/backlog#7"


def with_a_pull_request(world, hub):
    """`a` is out as pull request 1, and `b` waits for it. Only the API can move main."""
    world.quick(merge={"via": "pull-request"})
    world.git("remote", "add", "origin", "git@github.com:team/notes.git")
    world.git("config", f"url.{hub.bare}.insteadOf", "git@github.com:team/notes.git")
    world.node("a", acceptance_criteria=["It greets @everyone <b>loudly</b>"], closes=ISSUE)
    world.node("b", depends_on=["a"])
    world.publish()
    hook = hub.bare / "hooks/update"
    hook.write_text('#!/bin/sh\ntest "$1" != refs/heads/main\n')
    hook.chmod(0o755)
    assert "https://github.example/team/notes/1" in world.tick()
    world.calls(), world.checks()
    return world


def landed(hub):
    return hub.git("log", "--format=%(trailers:key=Gddc-Node,valueonly)", "main").split()


def commit_on(hub, world, branch, path, text):
    """A teammate's commit, made in a clone of their own."""
    clone = world.folder / f"clone-{time.monotonic_ns()}"
    world.git("clone", "-q", "-b", branch, hub.bare, clone)
    world.write(clone / path, text)
    for words in (["add", "-A"], ["commit", "-qm", "A teammate's commit"]):
        world.git("-C", clone, *words)
    hub.git("fetch", "-q", clone, f"{branch}:{branch}")
