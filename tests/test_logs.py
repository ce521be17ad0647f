"""`gddc logs`, and what `status` says of a job that runs."""

import json
import re
import shutil
import signal
import subprocess
from contextlib import closing

import pytest
from cluster import Cluster
from test_programs import BUILDER, example  # noqa: F401
from world import needs_sandbox, wait_until

from gddc.host.job_output import LogReader
from gddc.host.supervisor import LOG_HALF, CappedLog
from gddc.views.transcripts.reader import ActionReader


@pytest.fixture
def one(world):
    world.quick()
    world.node("a")
    return world


def steady(text):
    """Without the times."""
    text = re.sub(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d · ", "", text)
    return re.sub(r" after \d+:\d\d", "", text)


def headings(text):
    return [line[3:].split(" · ")[0] for line in steady(text).splitlines() if line[:2] == "=="]


def read_until(process, wanted):
    lines = []
    while not lines or wanted not in lines[-1]:
        lines.append(process.stdout.readline())
        assert lines[-1], f"it ended without {wanted}: {lines}"
    return "".join(lines)


def running(world, name="a"):
    return world.status()[name]["running"]


def until_last_action(world, action):
    wait_until(lambda: [job["last_action"] for job in running(world)] == [action])


def stand_in(world, events, then=""):
    """A `claude` that prints these lines."""
    lines = (each if isinstance(each, str) else json.dumps(each) + "\n" for each in events)
    (world.scripts / "events").write_text("".join(lines))
    world.script("builder-build", f"usual; cat {world.scripts}/events\n{then}")
    (world.tools / "claude").symlink_to(world.scripts / "agent")
    world.rules(builder={"executor": "claude"})


def from_model(**block):
    return {"type": "assistant", "message": {"content": [block]}}


def acp(update, **fields):
    return {"type": "acp", "update": {"sessionUpdate": update, **fields}}


def test_jobs_come_in_order_each_with_its_output_and_its_end(one):
    one.rules(g2={"unit": "echo checking; ! grep -rs BAD src"}, g3={"full": "true"})
    one.script("builder-build", "echo round $N; usual; [ $N != 1 ] || put src/a.txt BAD")
    assert one.gddc("logs", "a").startswith("No call or check has run for it here.\ng/a is ready")
    one.go()
    shown = steady(one.gddc("logs", "a"))
    assert headings(shown) == [
        "g2 unit on main",
        *("maker as builder-build", "g2 scope", "g2 unit", "g2 unit", "g2 unit on main"),
        *("maker as builder-build", "g2 scope", "g2 unit", "g3 full"),
    ]
    assert "== maker as builder-build · round 2\n    round 2\n-- finished: built a\n" in shown
    assert "BAD src\n    checking\n    src/a.txt:BAD\n-- failed with exit code 1\n" in shown
    assert "\ng/a waits at human-review" in shown
    assert headings(one.gddc("logs", "a", "--last", "2")) == ["g2 unit", "g3 full"]
    assert running(one) == []


def test_it_follows_a_node_across_its_jobs_until_it_closes(one):
    one.rules(review={"always": False}, g3={"full": "echo the last check"})
    one.script("builder-build", "echo begun; printf 'half '; pause; echo a line; usual")
    one.paused_run()
    follower = one.start("gddc", "logs", "a", "-f")
    shown = read_until(follower, "begun")
    until_last_action(one, "half")
    assert re.search(r"\n    maker as builder-build  \d:\d\d  half\n", one.gddc("status"))
    one.unpause()
    shown += follower.stdout.read()
    assert (follower.wait(), shown) == (0, one.gddc("logs", "a"))
    assert "    half a line\n" in shown
    assert shown.endswith("\ng/a is closed\n")


@pytest.mark.slow
def test_it_follows_a_node_that_waits_its_turn_and_gives_up_when_no_run_is_left(one):
    one.rules(review={"always": False})
    one.node("b", depends_on=["a"])
    assert "g/b is pending" in one.gddc("logs", "b", "-f")
    one.script("a.builder-build", "pause; usual")
    one.paused_run()
    follower = one.start("gddc", "logs", "b", "-f")
    with pytest.raises(subprocess.TimeoutExpired):
        follower.wait(4)
    one.unpause()
    assert "finished: built b" in steady(follower.stdout.read())


def test_following_ends_on_ctrl_c_or_when_its_reader_goes(one):
    one.script("builder-build", "echo begun; pause")
    one.paused_run()
    follower = one.start("gddc", "logs", "a", "-f")
    read_until(follower, "begun")
    follower.send_signal(signal.SIGINT)
    assert (follower.stdout.read(), follower.wait()) == ("", 0)
    piped = one.run("sh", "-c", "(gddc logs a -f; echo ended with $? >&2) | grep -m1 begun")
    assert piped == "    begun\nended with 0\n"


def test_a_call_that_outlives_its_run_is_followed_to_its_end(one):
    one.script("builder-build", "echo begun; pause; echo alone; exit 3")
    one.paused_run().kill()
    follower = one.start("gddc", "logs", "a", "-f")
    read_until(follower, "begun")
    one.unpause()
    assert steady(follower.stdout.read()).startswith("    alone\n-- failed with exit code 3\n")


def test_output_past_the_cap_is_still_followed(one):
    one.script(
        "builder-build", "yes a flood | head -c 3000000; echo; echo still here; pause; usual"
    )
    one.paused_run()
    until_last_action(one, "still here")
    follower = one.start("gddc", "logs", "a", "-f")
    assert "bytes left out]" in read_until(follower, "still here")
    one.unpause()
    assert steady(follower.stdout.read()).startswith("-- finished")
    assert not list(one.root.glob(".gddc/nodes/g/a/jobs/*/log.*"))


@pytest.mark.parametrize("halves", [0.5, 1, 1.5, 2, 3, 4.2])
def test_a_reader_that_keeps_up_gets_every_line_once(tmp_path, halves):
    lines = [f"{number:07}" for number in range(int(LOG_HALF * halves) // 8)]
    data = "".join(f"{line}\n" for line in lines).encode()
    log, reader, read = CappedLog(str(tmp_path / "log"), []), LogReader(tmp_path), []
    for start in range(0, len(data), 60_001):
        read += reader.new_lines(is_over=False)
        log.write(data[start : start + 60_001])
        assert len(list(tmp_path.iterdir())) <= 3
    log.close()
    assert [*read, *reader.new_lines(is_over=True)] == lines
    assert [path.name for path in tmp_path.iterdir()] == ["log"]


def test_what_a_job_prints_stays_text(one):
    printed = r"\033[31mred\033[0m \033]0;title\007\n10%%\r100%%\r\n== forged\n\377"
    one.script("builder-build", f"usual; printf '{printed}'")
    one.go()
    assert "    red \\x1b]0;title\\x07\n    100%\n    == forged\n    \ufffd\n" in one.gddc(
        "logs", "a"
    )


def test_setup_and_a_running_check_are_shown(one):
    waits = f"echo testing; while [ ! -e {one.log}/go ]; do sleep 0.05; done"
    one.rules(
        worktree={"setup": "echo installing; ! grep -s BAD src/a.txt"},
        g3={"full": f"test ! -e src || {{ {waits}; }}"},
    )
    one.script("builder-build", "usual; [ $N != 1 ] || put src/a.txt BAD")
    one.gddc("compile")
    one.start("doit")
    until_last_action(one, "testing")
    assert running(one)[0]["job"] == "g3 full"
    shown = steady(one.gddc("logs", "a"))
    assert "    installing\n    BAD\n-- failed\n" in shown
    assert "    installing\n-- passed\n" in shown
    assert shown.endswith("    testing\n\ng/a is building: a run has it at g3\n")


def test_variants_are_told_apart(one):
    one.node("s", kind="Spike", paths=["src/s-*"], variants=2)
    one.script("builder-spike", "echo I am $name; pause; usual")
    one.paused_run("g/s")
    wait_until(
        lambda: (
            {(job["job"], job["last_action"]) for job in running(one, "s")}
            == {(f"variant {n}: maker as builder-spike", f"I am s-v{n}") for n in (1, 2)}
        )
    )
    follower = one.start("gddc", "logs", "s", "-f")
    read_until(follower, "I am")
    one.unpause()
    assert "round 1 (continued)\n-- finished" in follower.stdout.read()
    second = one.gddc("logs", "s", "--variant", "2")
    assert ("I am s-v2" in second, "s-v1" in second) == (True, False)
    assert "g/a has 0 variants" in one.gddc("logs", "a", "--variant", "1", code=2)


def test_release_steps_are_shown(one):
    one.rules(review={"always": False}, release={"build": "echo built", "promote": "echo live"})
    one.go(code=0)
    shown = steady(one.gddc("logs", "a"))
    assert headings(shown)[-2:] == ["release step build", "release step promote"]
    assert "echo live\n    live\n-- passed\n" in shown


def test_logs_that_were_cleaned_away_are_said_to_be(one):
    one.script("builder-build", "usual; [ $N != 1 ] || put src/a.txt BAD")
    one.rules(g2={"unit": "! grep -rs BAD src"})
    one.publish()
    one.go()
    one.git("clean", "-xfdq")
    shown = steady(one.gddc("logs", "a"))
    assert shown.count("-- its log is no longer in .gddc/nodes/g/a/jobs/") == 6
    assert "as after `git clean`\n    src/a.txt:BAD\n-- failed\n" in shown


@pytest.mark.slow
def test_a_check_with_hidden_examples_is_for_the_owner_only(one):
    waits = f"while [ ! -e {one.log}/go ]; do sleep 0.05; done"
    acceptance = f"test ! -e src || {{ cat features/hidden/*; {waits}; false; }}"
    one.rules(g3={"acceptance": acceptance}, limits={"replans": 0})
    one.commit({"features/hidden/a.feature": "the answer\n"})
    one.gddc("compile")
    run = one.start("doit")
    until_last_action(one, "the answer")
    as_agent = ("env", "GDDC_ROLE=builder-build", "gddc")

    def is_kept(*words):
        shown = one.run(*as_agent, *words)
        return "kept from agents" in shown and "the answer" not in shown

    assert (is_kept("status"), is_kept("status", "--json"), is_kept("logs", "a")) == (True,) * 3
    one.unpause()
    run.wait()
    assert ("the answer" in one.gddc("logs", "a"), is_kept("logs", "a")) == (True, True)
    shutil.rmtree(one.root / ".gddc")
    assert ("the answer" in one.gddc("logs", "a"), is_kept("logs", "a")) == (True, True)


def test_a_call_with_an_issue_agent_names_its_issue(one, hub):
    one.rules(push_main=True, github={"repo": hub.slug}, builder={"executor": "jules"})
    one.git("remote", "add", "origin", hub.bare)
    one.publish()
    one.tick()
    note = r"it works on GitHub, and gddc gets no log: http\S+/1"
    assert re.search(f"jules as builder-build · round 1\n-- {note}\n", one.gddc("logs", "a"))
    assert re.fullmatch(note, running(one)[0]["note"])


@pytest.mark.slow
def test_a_call_on_a_worker_is_shown_once_it_is_back(one):
    with closing(Cluster(one)) as cluster:
        cluster.workers("one")
        one.rules(g3={"full": "echo checked there"})
        one.script("builder-build", "echo built there; pause; usual")
        one.paused_run()
        assert "it is on a worker" in one.gddc("status")
        follower = one.start("gddc", "logs", "a", "-f")
        read_until(follower, "it is on a worker")
        one.unpause()
        shown = steady(follower.stdout.read())
    assert shown.startswith("    built there\n-- finished: built a\n")
    assert "    checked there\n-- passed\n" in shown


@needs_sandbox
def test_a_huge_transcript_with_odd_and_half_written_lines(one):
    read = {"type": "user", "message": {"content": [{"content": "x" * 200_000}]}}
    last = json.dumps(from_model(type="text", text="Done\x1b[2J\n== at last"))
    odd = ["not JSON\n", "[" * 100_000 + "\n", [1], {"type": "assistant", "message": 1}]
    ran = from_model(type="tool_use", name="Bash", input={"command": "make\ntest"})
    (one.scripts / "rest").write_text(last[30:] + "\n")
    stand_in(one, [*[read] * 100, *odd, ran, read, last[:30]], f"pause; cat {one.scripts}/rest")
    one.paused_run()
    assert running(one)[0]["last_action"] == "ran make test"
    follower = one.start("gddc", "logs", "a", "-f")
    assert read_until(follower, "make test").endswith("round 1\n    ran       make test\n")
    one.unpause()
    assert follower.stdout.read().startswith("    said      Done\n              == at last\n--")


@needs_sandbox
def test_a_program_that_dies_without_an_event_shows_its_last_words(one):
    stand_in(one, [], "echo unknown option >&2; exit 2")
    one.go()
    assert re.search(r"    unknown option\n-- was not available", one.gddc("logs", "a"))


def test_status_loads_none_of_this_when_nothing_runs(one):
    one.go()
    one.env["PYTHONPROFILEIMPORTTIME"] = "1"
    loaded = one.gddc("status")
    assert "gddc.views.status" in loaded
    assert not re.search("job_list|job_output|transcripts|supervisor", loaded)


def test_the_updates_of_an_acp_agent(tmp_path):
    def text(words):
        return {"type": "text", "text": words}

    events = [
        acp("agent_thought_chunk", content=text("Hmm")),
        acp("agent_message_chunk", content=text("I will ")),
        acp("agent_message_chunk", content=text("look.")),
        acp("plan", entries=[{"content": "Read"}, {"content": "Test"}]),
        acp("tool_call", toolCallId="1", title="A", kind="read", locations=[{"path": "/w/a.py"}]),
        acp("tool_call_update", toolCallId="1", status="completed", title="Read 9 lines"),
        acp("tool_call", toolCallId="2", title="bash", kind="execute", rawInput={"cwd": "/w"}),
        acp("tool_call_update", toolCallId="2", status="in_progress", rawInput={"command": "make"}),
        acp("tool_call_update", toolCallId="2", status="in_progress", kind=None),
        acp(
            "tool_call_update",
            toolCallId="2",
            status="failed",
            content=[{"type": "content", "content": text("No rule")}],
        ),
        acp("tool_call", toolCallId="3", title="Ask the oracle"),
        acp("tool_call_update", toolCallId="3", status="failed"),
        acp("something_new", toolCallId="4"),
        acp("agent_message_chunk", content={"type": "image"}),
        acp("agent_message_chunk", content=text("Done.")),
    ]
    (tmp_path / "transcript.jsonl").write_text("\n".join(map(json.dumps, events)))
    actions = ActionReader(tmp_path, "any-name", "/w").new_actions(is_over=True)
    assert [f"{action.verb} {action.text}" for action in actions] == [
        "said I will look.",
        "planned Read; Test",
        "read a.py",
        "ran make",
        "error No rule",
        "used Ask the oracle",
        "error Ask the oracle failed",
        "said Done.",
    ]


@pytest.mark.slow
def test_what_a_real_program_did(example):  # noqa: F811
    example.env["CLAUDE_CODE_MAX_RETRIES"] = "1"
    example.replace(
        example.home / ".codex/config.toml", 'stream_max_retries" = 0', 'stream_max_retries" = 1'
    )
    example.replace(example.home / ".gemini/settings.json", 'Attempts": 1', 'Attempts": 2')
    steps = [
        {"shell": "echo 'no luck'; exit 3"},
        {"write": [example.worktree("guide/docs/guide.md"), "NOTES_FILE"]},
    ]
    example.with_model({BUILDER: [*steps, {"fail": 500}]}, "gddc", "launch", "guide")
    example.with_model({BUILDER: [{"say": "I wrote\nit."}]}, "gddc", "launch", "guide")
    shown = steady(example.gddc("logs", "guide"))
    expected = [
        f"== {example.program} as builder-build · round 1\n(    warning .*\n)?",
        "    ran       echo 'no luck'; exit 3\n",
        "    error     exit code 3: no luck\n" * (example.program != "gemini"),
        "    edited    docs/guide.md\n",
        "(    retry     .*\n)+" * (example.program != "opencode"),
        "    error     .*(The mock refuses|high demand).*\n-- was not available",
    ]
    assert re.search("".join(expected), shown), shown
    assert "    said      I wrote\n              it.\n-- finished" in shown
