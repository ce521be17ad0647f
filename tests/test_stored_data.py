"""What users have stored opens whole. The files in format_1/ are never made anew."""

import json
import shutil
import sqlite3
from contextlib import closing

import msgspec
import pytest
from world import CHECKOUT

from gddc.host.layout import Layout
from gddc.state.ledger.storage import Ledger

STORED = CHECKOUT / "tests/format_1"


@pytest.fixture
def stored(shell):
    shell.git("init", "-q", "-b", "main")
    shell.git("fetch", "-qu", STORED / "repo.bundle", "refs/heads/*:refs/heads/*")
    shell.git("reset", "-q", "--hard")
    shell.gddc("compile")
    shutil.copy(STORED / "ledger.sqlite", shell.root / ".gddc")
    return shell


def holds(new, old):
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old, strict=True))
    return new == old


def test_every_kind_of_row_keeps_every_field(stored):
    with closing(sqlite3.connect(Layout(stored.root).ledger)) as database:
        rows = database.execute("SELECT subject, data FROM events ORDER BY subject, id").fetchall()
    ledger = Ledger(Layout(stored.root))
    read = [event for subject in dict(rows) for event in ledger.events(subject)]
    assert holds(json.loads(msgspec.json.encode(read)), [json.loads(data) for _, data in rows])
    assert len({type(event) for event in read}) == 46


def test_its_work_answers_and_costs_still_hold(stored):
    stored.doit()
    assert stored.states() == {
        "accepted": "closed",
        "blocked": "rejected",
        "closed": "closed",
        "parked": "parked",
        "waiting": "human-review",
    }
    assert "Not this way" in stored.status()["blocked"]["reason"]
    assert "0.25 USD" in stored.gddc("review", "waiting")
    assert "2.25" in stored.gddc("report")


@pytest.mark.parametrize("blocks", [0, 1, 64, 200])
@pytest.mark.slow
def test_a_full_disk_is_a_clear_stop_and_the_next_run_goes_on(world, blocks):
    world.quick()
    world.node("a")
    world.go()
    world.accept("a")
    world.node("b", depends_on=["a"])
    world.gddc("compile")
    world.env["PYTHONDONTWRITEBYTECODE"] = "1"  # Python may keep a .pyc that was cut short
    output = world.run("sh", "-c", f"ulimit -f {blocks}; doit", code=None)
    assert "b waits at human-review" not in output, "the limit was never met"
    assert world.code > 0
    world.doit()
    assert (world.states(), world.landed()) == ({"a": "closed", "b": "human-review"}, ["a"])
    assert world.calls() == ["a builder-build", "b builder-build"]
