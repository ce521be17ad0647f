"""Running unattended."""

import re
import signal

import pytest
from world import BIN, CHECKOUT, needs_sandbox, wait_until


@pytest.fixture
def unattended(world):
    told = f'cd {world.log}; cat >> told; echo "$GDDC_MESSAGE" > last; echo >> times'
    world.quick(notify={"command": told})
    world.node("a")
    world.node("b", depends_on=["a"])
    world.publish()
    return world


def times_told(world):
    return len((world.log / "times").read_text())


def test_a_dry_run_shows_what_would_start_and_starts_nothing(unattended):
    assert unattended.tick("--dry-run") == "g/a would start at build, with maker\n"
    assert (unattended.calls(), (unattended.root / ".gddc/ledger.sqlite").exists()) == ([], False)


@pytest.mark.parametrize(
    "edit", ["new node", "edited node", "deleted node", "rules", "other branch"]
)
def test_it_runs_only_what_is_committed_on_main(unattended, edit):
    if edit == "deleted node":
        (unattended.root / "graphs/g/nodes/b.yaml").unlink()
    elif edit == "rules":
        unattended.rules(review={"always": False})
    else:
        unattended.node("c" if edit == "new node" else "a", why="A draft")
    if edit == "other branch":
        unattended.git("switch", "-qc", "draft")
        unattended.git("commit", "-qam", "Draft")
    assert "only what is committed on main" in unattended.tick(code=1)
    assert unattended.calls() == []


def test_the_owner_is_told_once_of_each_new_need(unattended):
    for _ in range(2):
        unattended.tick()
        assert times_told(unattended) == 1
    assert "gddc review g/a accept" in (unattended.log / "told").read_text()
    unattended.accept("a")
    unattended.script("b.builder-build", "exit 3")
    for _ in range(2):
        unattended.tick(code=1)
        assert times_told(unattended) == 2
    assert (unattended.log / "last").read_text().startswith("g/b is parked")


def test_a_notice_that_failed_is_sent_again(unattended):
    unattended.rules(
        notify={"command": f"echo >> {unattended.log}/times; test -e {unattended.log}/go"}
    )
    unattended.publish()
    assert "[notify] command exited with 1" in unattended.tick(code=1)
    unattended.unpause()
    unattended.tick(), unattended.tick()
    assert times_told(unattended) == 2


@pytest.mark.slow
def test_an_outage_spends_no_try_holds_that_executor_and_a_later_tick_finishes(unattended):
    unattended.rules(
        review={"always": False}, limits={"builder_retries": 1, "replans": 0}, parallel={"max": 1}
    )
    unattended.node("c", depends_on=["a"])
    unattended.publish()
    unattended.script(
        "b.builder-build", "[ $N != 1 ] || { echo 429 Too Many Requests; exit 75; }; usual"
    )
    assert "`maker` is not available: 429 Too Many Requests" in unattended.tick()
    assert unattended.calls() == ["a builder-build", "b builder-build"]
    wait_until(lambda: unattended.tick() and unattended.landed() == ["a", "b", "c"])
    assert unattended.calls() == ["b builder-build", "c builder-build"]


def test_pull_brings_a_graph_that_was_merged_elsewhere(unattended):
    remote = unattended.folder / "remote.git"
    unattended.node("c")
    unattended.publish()
    unattended.git("clone", "-q", "--bare", ".", remote)
    unattended.git("remote", "add", "origin", remote)
    unattended.git("reset", "-q", "--hard", "HEAD^")
    unattended.tick("--pull")
    assert unattended.states()["c"] == "human-review"


def test_on_a_schedule_it_acts_on_answers_and_tells_while_a_long_tick_runs(unattended):
    unattended.node("slow")
    unattended.publish()
    unattended.script("slow.builder-build", "usual; pause")
    loop = unattended.start("gddc", "heartbeat", "--every", "0.5s")
    wait_until((unattended.log / "times").exists)
    unattended.accept("a")
    unattended.unpause()
    wait_until(lambda: unattended.landed() == ["a"])
    loop.send_signal(signal.SIGTERM)
    assert "Traceback" not in loop.communicate(timeout=30)[0]
    assert unattended.calls().count("slow builder-build") == 1


def test_the_manuals_cron_line_and_systemd_unit_work(unattended):
    page = (CHECKOUT / "docs/unattended.md").read_text()
    (unattended.home / "gddc/.venv").mkdir(parents=True)
    (unattended.home / "gddc/.venv/bin").symlink_to(BIN)
    (unattended.home / "project").symlink_to(unattended.root)
    unattended.git("remote", "add", "origin", ".")
    unattended.run(
        "sh", "-c", re.search(r"^\*/5 \* \* \* \* (.*)", page, re.MULTILINE)[1], cwd=unattended.home
    )
    assert "waits at human-review" in (unattended.home / "gddc.log").read_text()
    unattended.accept("a")
    start = re.search(r"^ExecStart=(.*)", page, re.MULTILINE)[1]
    unattended.start(*start.replace("%h", str(unattended.home)).split())
    wait_until(lambda: unattended.landed() == ["a"])


@pytest.mark.parametrize("ignored", [False, True])
def test_a_brief_that_is_not_committed_stops_it(unattended, ignored):
    unattended.write(".git/info/exclude", "*.j2\n" * ignored)
    unattended.write("graphs/_templates/briefs/builder.md.j2~", "An editor's backup")
    unattended.tick("--dry-run")
    unattended.write("graphs/_templates/briefs/builder.md.j2", "A draft")
    assert "briefs/builder.md.j2" in unattended.tick(code=1)
    assert unattended.calls() == []


@needs_sandbox
def test_a_brief_that_is_drafted_during_a_tick_reaches_no_agent(unattended):
    unattended.script("builder-build", "put src/a.txt BAD; pause")
    tick = unattended.start("gddc", "heartbeat")
    unattended.until_paused()
    unattended.write("graphs/_templates/briefs/builder.md.j2", "A draft")
    unattended.unpause()
    assert "briefs/builder.md.j2" in tick.communicate()[0]
    assert (tick.returncode, unattended.calls()) == (1, ["a builder-build"])


@pytest.mark.parametrize(
    "cause", ["only what is committed", "1 error", "git fetch failed", "is damaged", "2 errors"]
)
@pytest.mark.slow
def test_a_tick_that_cannot_go_on_tells_the_owner_once(unattended, cause):
    unattended.gddc("compile")
    if cause == "only what is committed":
        unattended.rules(notify={"command": "a draft, which must not run"})
    elif cause == "1 error":
        unattended.commit({"rules.toml": "not TOML"})
    elif cause == "2 errors":
        unattended.git("clean", "-xfdq")
        unattended.commit({f"graphs/g/nodes/{name}.yaml": "[" for name in "ab"})
    elif cause == "is damaged":
        unattended.write(".gddc/ledger.sqlite", "not a database" * 100)
    for _ in range(2):
        unattended.tick(*["--pull"] * ("fetch" in cause), code=1)
    assert (times_told(unattended), cause in (unattended.log / "told").read_text()) == (1, True)
