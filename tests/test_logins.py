"""The owner's stored login is never made worse. A script stands in for claude."""

import json

import pytest
from world import needs_sandbox, wait_until

from gddc.host import locks

pytestmark = [needs_sandbox, pytest.mark.slow]

FAR = 2**42


def login(token, ends=FAR):
    return {"claudeAiOauth": {"accessToken": token, "refreshToken": token, "expiresAt": ends}}


BLANK = login("", 0)


@pytest.fixture
def claude(world):
    (world.tools / "claude").symlink_to(world.scripts / "agent")
    world.quick(builder={"executor": "claude"})
    world.node("a")
    world.own = world.home / ".claude/.credentials.json"
    world.write(world.own, json.dumps(login("old")))
    return world


def writes(value, how="rename"):
    text, file = value if isinstance(value, str) else json.dumps(value), ".credentials.json"
    step = f"> new; mv new {file}" if how == "rename" else f"> {file}"
    return f"(cd $CLAUDE_CONFIG_DIR; echo '{text}' {step})"


def stored(world):
    return json.loads(world.own.read_text())


@pytest.mark.parametrize("how", ["rename", "in place"])
@pytest.mark.parametrize("worse", [BLANK, {}, "{", login("older", 2**41)], ids=str)
def test_what_is_no_renewal_stays_in_the_call(claude, worse, how):
    claude.script("builder-build", f"{writes(worse, how)}; usual")
    claude.go()
    assert (claude.states(), stored(claude)) == ({"a": "human-review"}, login("old"))


def test_a_renewal_reaches_the_owner_and_other_calls_at_once_though_the_run_is_dead(claude):
    claude.node("b")
    wait = "until grep -q new $CLAUDE_CONFIG_DIR/.credentials.json; do sleep 0.05; done"
    claude.script("a.builder-build", f"pause; {writes(login('new'))}; sleep 3; usual")
    claude.script("b.builder-build", f"touch $LOG/b; {wait}; touch $LOG/handed; usual")
    run = claude.paused_run()
    wait_until((claude.log / "b").exists)
    run.kill()
    claude.unpause()
    wait_until((claude.log / "handed").exists)
    assert (stored(claude), claude.own.stat().st_mode & 0o077) == (login("new"), 0)
    claude.doit()
    assert (len(claude.calls()), set(claude.states().values())) == (2, {"human-review"})


@pytest.mark.parametrize(
    ("owner_did", "left"),
    [(BLANK, login("new")), (login("other"), login("other")), ({}, {})],
    ids=["lost a race", "logged in anew", "logged out"],
)
def test_what_the_owner_did_meanwhile(claude, owner_did, left):
    claude.script("builder-build", f"pause; {writes(login('new'))}; touch $LOG/renewed; usual")
    run = claude.paused_run()
    wait_until(lambda: any(claude.folder.glob("tmp/*/login-file-*")))
    # gddc must see both changes at once.
    with locks.wait_for(list(claude.folder.glob("tmp/*/login-file-*"))):
        claude.write(claude.own, json.dumps(owner_did))
        claude.unpause()
        wait_until((claude.log / "renewed").exists)
    run.communicate()
    assert stored(claude) == left


def test_a_call_waits_while_the_owners_program_renews(claude):
    claude.write(claude.own, json.dumps(login("old", 1)))
    (claude.home / ".claude/.oauth_refresh.lock").mkdir()
    claude.script("builder-build", "cp $CLAUDE_CONFIG_DIR/.credentials.json $LOG/given; usual")
    claude.gddc("compile")
    run = claude.start("doit")
    assert any("claude builds" in line for line in run.stdout)
    claude.run("sleep", "0.5")
    with claude.own.open("w") as file:  # in place, so it is empty for a moment
        claude.run("sleep", "0.2")
        file.write(json.dumps(login("new")))
    run.communicate()
    assert json.loads((claude.log / "given").read_text()) == login("new")
