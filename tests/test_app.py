"""What a front end that stays open relies on."""

import json

import pytest

from gddc.host.locks import LockKind, Locks

OPEN_AND_CLOSE = """
import contextlib, json, os, pathlib
from gddc.app.app import App

counts = []
for _ in range(20):
    with contextlib.closing(App(pathlib.Path())) as app:
        assert app.condition(app.node("a")).cause == "receipt"
        while_open = len(os.listdir("/dev/fd"))
    counts.append(len(os.listdir("/dev/fd")))
print(json.dumps([while_open, counts]))
"""
ANSWER_AND_REOPEN = """
import pathlib
from gddc.app.app import App
from gddc.state.decide.replies import Reply

app = App(pathlib.Path())
app.answer(app.node("a"), Reply("human-review", "block", "owner", "Not so"))
pathlib.Path("graphs/g/nodes/b.yaml").write_text("title: Later")
app.close()
print(app.node("b").title)
"""


@pytest.fixture
def waiting(world):
    world.quick()
    world.node("a")
    world.go()
    return world


def test_a_closed_app_holds_no_descriptor(waiting):
    while_open, counts = json.loads(waiting.run("python", "-c", OPEN_AND_CLOSE))
    assert counts == [counts[0]] * 20
    assert while_open > counts[0]


def test_an_answer_reaches_the_inbox_and_the_next_use_has_the_new_sources(waiting):
    assert waiting.run("python", "-c", ANSWER_AND_REOPEN) == "Later\n"
    assert "blocked by owner: Not so" in (waiting.root / ".gddc/nodes/g/a/inbox.md").read_text()


def test_locks_are_waited_for_only_in_their_order(tmp_path):
    locks = Locks(tmp_path)
    with locks.wait_for(LockKind.SLOT, "0"), locks.wait_for(LockKind.QUEUE, "repo"):
        assert locks.is_held(LockKind.QUEUE, "repo")
        with pytest.raises(AssertionError, match="SLOT comes before"):
            locks.wait_for(LockKind.SLOT, "1")
    with locks.wait_for(LockKind.SLOT, "1"):
        assert not locks.is_any_held(LockKind.QUEUE)
