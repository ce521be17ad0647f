"""Kills, time-outs, floods and crowds."""

import os
import signal
import sqlite3
from contextlib import closing

import pytest
from world import wait_until


@pytest.fixture
def one(world):
    world.quick()
    world.node("a")
    return world


def lingering(world):
    """A child that holds a pipe open, in its own session where the machine can do that."""
    os.mkfifo(world.log / "pipe")
    reader = os.open(world.log / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    detach = "setsid" if (world.tools / "setsid").exists() else ""
    script = f"exec 9> {world.log}/pipe; {detach} sh -c 'trap \"\" TERM; sleep 120' &"

    def has_ended():
        try:
            return os.read(reader, 1) == b""
        except BlockingIOError:
            return False

    return script, has_ended


def test_a_call_outlives_a_killed_run_and_the_next_run_adopts_it(one):
    one.script("builder-build", "pause; usual")
    one.paused_run().kill()
    assert one.states() == {"a": "building"}
    second = one.start("doit")
    one.unpause()
    assert "adopted" in second.communicate()[0]
    assert (one.calls(), one.states()) == (["a builder-build"], {"a": "human-review"})


def test_a_check_outlives_a_killed_run_too(one):
    wait = f"touch {one.log}/paused; until test -e {one.log}/go; do sleep 0.05; done"
    one.rules(g3={"full": one.logged("full", wait)})
    one.paused_run().kill()
    one.unpause()
    one.doit()
    assert (one.checks().count("a full"), one.states()) == (1, {"a": "human-review"})


def test_if_the_supervisor_is_killed_no_agent_lives_on(one):
    child, has_ended = lingering(one)
    one.script("builder-build", f"[ $N = 1 ] && {{ {child.replace('setsid', '')} pause; }}; usual")
    run = one.paused_run()
    [started] = one.root.glob(".gddc/nodes/g/a/jobs/call-*/started")
    run.kill()
    os.kill(int(started.read_text().split()[0]), signal.SIGKILL)
    one.doit()
    wait_until(has_ended)
    assert one.states() == {"a": "human-review"}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_ends_the_agent_keeps_its_edits_and_spends_no_try(one, number):
    child, has_ended = lingering(one)
    one.rules(limits={"builder_retries": 1})
    one.script(
        "builder-build",
        f"[ $N = 1 ] && {{ put src/a.txt half; {child} pause; }}; echo whole >> src/a.txt",
    )
    run = one.paused_run()
    os.killpg(run.pid, number)
    output = run.communicate(timeout=30)[0]
    assert "interrupted" in output
    assert "Traceback" not in output
    assert (run.returncode != 0, has_ended()) == (True, True)
    one.doit()
    assert one.git("show", "change/a:src/a.txt") == "half\nwhole"


def test_park_ends_a_running_call(one):
    one.script("builder-build", "usual; pause")
    run = one.paused_run()
    assert "parked: Wrong idea" in one.gddc("park", "a", "Wrong", "idea", code=1)
    run.communicate(timeout=30)
    assert one.states() == {"a": "parked"}
    one.unpause()
    assert "Paused at G4" in one.gddc("launch", "a")


@pytest.mark.parametrize("what", ["agent", "check"])
@pytest.mark.slow
def test_a_time_out_ends_the_whole_tree_and_parks_with_the_logs_tail(one, what):
    child, has_ended = lingering(one)
    script = f"{child} echo last words; sleep 120"
    if what == "agent":
        one.rules(limits={"agent_timeout_s": 1})
        one.script("builder-build", script)
    else:
        one.rules(limits={"command_seconds": 1}, g3={"full": script})
    assert "ran out of time" in one.go()
    assert (has_ended(), one.states()) == (True, {"a": "parked"})
    assert "last words" in one.gddc("inbox", "a")


def test_a_child_left_behind_does_not_hold_the_gate(one):
    child, has_ended = lingering(one)
    one.rules(g3={"full": f"{child} true"})
    one.go()
    assert (has_ended(), one.states()) == (True, {"a": "human-review"})


def test_a_flood_of_bytes_is_capped_with_head_and_tail_kept(one):
    one.script(
        "builder-build",
        "usual; echo first; yes \"$(printf '\\377')\" | head -c 50000000; echo last",
    )
    one.go()
    [log] = one.root.glob(".gddc/nodes/g/a/jobs/call-*/log")
    data = log.read_bytes()
    assert (data[:6], data[-5:], len(data) < 1_100_000) == (b"first\n", b"last\n", True)


def test_a_brief_larger_than_a_command_line_arrives(one):
    one.node("a", context="word " * 150_000)
    one.go()
    assert one.brief("a").count("word") >= 150_000


@pytest.mark.parametrize("cap", ["rules", "project"])
@pytest.mark.slow
def test_several_runs_build_each_node_once_within_the_cap(world, cap):
    world.quick(review={"always": False}, parallel={"max": 2 if cap == "rules" else 5})
    world.write(
        "graphs/g/project.yaml", "execution_policy: {max_concurrent_jobs: 2}" * (cap == "project")
    )
    names = [f"n{number}" for number in range(6)]
    for name in names:
        world.node(name)
    world.script("builder-build", "echo + >> $LOG/busy; sleep 0.3; usual; echo - >> $LOG/busy")
    world.gddc("compile")
    runs = [
        world.start("doit", "-n", "4"),
        world.start("doit"),
        world.start("gddc", "launch", *names),
    ]
    outputs = "".join(run.communicate()[0] for run in runs)
    assert "lock" not in outputs
    assert sorted(world.landed()) == names
    assert len(world.calls()) == len(names)
    marks = (world.log / "busy").read_text().split()
    assert max(marks[:n].count("+") - marks[:n].count("-") for n in range(len(marks))) == 2


def test_the_ledger_refuses_other_writers(one):
    one.go()
    with closing(sqlite3.connect(one.root / ".gddc/ledger.sqlite")) as ledger:
        for statement in (
            "DELETE FROM events",
            "UPDATE events SET kind = ''",
            "INSERT INTO events (subject, kind, data) VALUES ('g/a', 'Closed', '{}')",
        ):
            with pytest.raises(sqlite3.DatabaseError):
                ledger.execute(statement)


@pytest.mark.parametrize(
    ("damage", "message"), [("garbage", "is damaged"), ("newer", "newer gddc")]
)
def test_an_unusable_ledger_is_a_clear_stop_and_is_not_overwritten(one, damage, message):
    one.go()
    path = one.root / ".gddc/ledger.sqlite"
    with closing(sqlite3.connect(path)) as ledger:
        ledger.execute("PRAGMA user_version = 99")
    if damage == "garbage":
        path.write_bytes(b"not a database" * 100)
    before = path.read_bytes()
    assert message in one.doit(code=3)
    assert message in one.gddc("status", code=1)
    assert path.read_bytes() == before
