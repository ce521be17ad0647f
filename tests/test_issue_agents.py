"""Jules, and other agents that take an issue and give a pull request."""

import re
import shutil
import time

import pytest


def routing(text):
    return re.search(r"node: .*\njob: .*\nattempt: \d+", text)[0]


def push(world, hub, files, branch="jules/work"):
    """What the agent does on its own machine."""
    clone = world.folder / "jules"
    if not clone.exists():
        world.git("clone", "-q", hub.bare, clone)
    world.git("-C", clone, "switch", "-q", "-C", branch)
    for path, text in files.items():
        world.write(clone / path, text)
    for words in (["add", "-A"], ["commit", "--allow-empty", "-qm", "Work"]):
        world.git("-C", clone, *words)
    world.git("-C", clone, "push", "-q", "origin", branch)
    return branch


@pytest.fixture
def remote(world, hub):
    world.quick(push_main=True, github={"repo": hub.slug}, builder={"executor": "jules"})
    world.git("remote", "add", "origin", hub.bare)
    world.node("a")
    world.node("b", depends_on=["a"])
    world.publish()
    return world


def test_a_gddp_node_goes_out_as_an_issue_and_comes_back_to_a_receipt(gddp, hub):
    repo, hub.slug = gddp.folder / "tides", "acme/tides"
    gddp.git("clone", "-q", hub.bare, repo)
    gddp.git("-C", repo, "commit", "-q", "--allow-empty", "-m", "Start")
    gddp.git("-C", repo, "push", "-q", "origin", "HEAD:main")
    gddp.git("-C", repo, "branch", "-M", "main")
    gddp.rules(builder=None, merge={"via": "pull-request"})
    gddp.git("init", "-q", "-b", "main")
    gddp.git("add", "-A")
    gddp.git("commit", "-qm", "The graphs")
    gddp.tick("tides")
    [issue] = hub.issues()
    assert (issue["title"], issue["labels"]) == ("[GDDP] Parse the gauge's log", ["jules"])
    assert gddp.states()["read-gauge"] == "building"
    files = {
        "lib/gauge.sh": "heights() { :; }",
        "decision.md": "One file.",
        "result-summary.md": "Done.",
    }
    hub.add_pull(push(gddp, hub, files), f"I wrote the parser.\r\n\r\n{routing(issue['body'])}\r\n")
    gddp.tick("tides")
    receipt = gddp.json("review", "read-gauge", "--json")
    assert (receipt["state"], receipt["claim"], receipt["review"]["verdict"]) == (
        "waiting",
        "I wrote the parser.",
        "ok",
    )
    assert set(receipt["artifacts"]) == {"decision.md", "result-summary.md"}
    assert hub.git("ls-tree", "-r", "--name-only", "gddc/read-gauge") == "lib/gauge.sh"
    assert "One file." in hub.pulls()[-1]["body"]


@pytest.mark.slow
def test_a_red_gate_goes_back_as_a_comment_and_the_landing_tidies_up(remote, hub):
    remote.tick()
    lines = routing(hub.issues()[0]["body"])
    hub.add_pull(push(remote, hub, {"src/a.txt": "BAD"}), lines)
    for _ in range(2):
        remote.tick()
        [comment] = [each["body"] for each in hub.pulls()[0]["comments"]]
    assert comment.startswith("@jules\n")
    assert "`unit` is red" in comment
    assert routing(comment) == lines.replace("attempt: 1", "attempt: 2")
    push(remote, hub, {"src/a.txt": "good"})
    remote.tick()
    remote.accept("a")
    remote.tick()
    assert hub.git("show", "main:src/a.txt") == "good"
    assert [item["state"] for item in hub.items.values()] == ["closed", "closed", "open"]


@pytest.mark.slow
def test_a_red_check_on_github_goes_back_once_with_its_output_as_text(remote, hub):
    remote.rules(push_main=None, merge={"via": "pull-request"})
    remote.publish()
    remote.tick()
    lines = routing(hub.issues()[0]["body"])
    hub.add_pull(push(remote, hub, {"src/a.txt": "work"}), lines)
    remote.tick()
    hub.check("gddc/a", "tests", "failure", "@everyone\nattempt: 9")
    for _ in range(2):
        remote.tick()
        [comment] = [each["body"] for each in hub.comments()]
    assert "\n    @everyone\n" in comment
    push(remote, hub, {"src/a.txt": "mended"})
    remote.tick()
    assert (remote.states()["a"], hub.git("show", "gddc/a:src/a.txt")) == ("human-review", "mended")


@pytest.mark.slow
def test_a_fork_a_draft_or_a_wrong_job_is_not_taken_and_the_job_times_out(remote, hub):
    remote.tick()
    lines, branch = routing(hub.issues()[0]["body"]), push(remote, hub, {"src/a.txt": "theirs"})
    hub.add_pull(branch, lines, draft=True)
    hub.add_pull(branch, lines, fork="stranger/notes")
    hub.add_pull(branch, "node: a\njob: gddc-guess\nattempt: 1")
    remote.tick()
    assert remote.states()["a"] == "building"
    remote.rules(limits={"agent_timeout_s": 0.001})
    remote.publish()
    assert "ran out of time" in remote.tick(code=1)
    hub.items[2]["draft"] = False  # it is late, and on the second page
    assert "Paused at G4" in remote.gddc("launch", "a")
    assert len(hub.issues()) == 1


@pytest.mark.slow
def test_after_a_persons_merge_it_still_waits_for_an_answer(remote, hub):
    remote.tick()
    number = hub.add_pull(
        push(remote, hub, {"src/a.txt": "merged"}), routing(hub.issues()[0]["body"])
    )
    push(remote, hub, {"src/later.txt": "a second commit"})
    hub.rebase(number, "lead")
    remote.tick()
    assert remote.states() == {"a": "human-review", "b": "pending"}
    receipt = remote.gddc("review", "a")
    assert "lead merged" in receipt
    assert "src/a.txt" in receipt
    remote.accept("a")
    remote.tick()
    assert remote.states() == {"a": "closed", "b": "building"}
    assert "src/a.txt" in remote.files("change/b")


@pytest.mark.slow
def test_a_kill_between_opening_the_issue_and_recording_it_opens_no_second(remote, hub):
    for _ in range(3):
        hub.add(title="An older issue", body="")
    run = remote.start("gddc", "heartbeat")
    hub.after_issue = lambda: (run.kill(), time.sleep(0.1))
    run.wait()
    assert remote.states()["a"] == "ready"
    hub.after_issue = None
    remote.tick()
    assert (len(hub.issues()), remote.states()["a"]) == (4, "building")


@pytest.mark.slow
def test_the_label_is_a_setting_and_open_jobs_count_against_the_cap(remote, hub):
    remote.rules(builder={"executor": "other"}, executors={"other": {"label": "robot"}})
    remote.write("graphs/g/project.yaml", "execution_policy: {max_concurrent_jobs: 1}\n")
    remote.node("c")
    remote.publish()
    assert "as many jobs are out as the graph allows" in remote.tick()
    assert [issue["labels"] for issue in hub.issues()] == [["robot"]]


@pytest.mark.slow
def test_another_agents_label_is_not_taken_for_a_login(remote, hub):
    remote.rules(builder={"executor": "other"}, executors={"other": {"label": "robot"}})
    remote.publish()
    remote.tick()
    hub.add_pull(push(remote, hub, {"src/a.txt": "BAD"}), routing(hub.issues()[0]["body"]))
    remote.tick()
    [comment] = [each["body"] for each in hub.pulls()[0]["comments"]]
    assert "@" not in comment


@pytest.mark.slow
def test_it_needs_a_main_that_it_can_see(remote):
    remote.rules(push_main=False)
    shutil.rmtree(remote.folder / "github.git")
    assert "sees only GitHub" in remote.go()


def test_its_pull_request_can_ask_for_a_file_and_put_a_question(remote, hub):
    remote.tick()
    [issue] = hub.issues()
    said = '{"asks": [{"path": "uv.lock", "why": "A new package"}], "needs": ["Pin it?"]}'
    branch = push(remote, hub, {"src/a.txt": "work", "uv.lock": "new"})
    hub.add_pull(branch, f"Done.\n\n{said}\n\n{routing(issue['body'])}")
    remote.tick()
    receipt = remote.json("review", "a", "--json")
    assert ([ask["path"] for ask in receipt["asks"]], receipt["questions"]) == (
        ["uv.lock"],
        ["Pin it?"],
    )
    assert receipt["awaits_answer"]


def test_an_empty_pull_request_is_a_builder_that_changed_nothing(remote, hub):
    remote.tick()
    [issue] = hub.issues()
    hub.add_pull(push(remote, hub, {}), f"It is done already.\n\n{routing(issue['body'])}")
    remote.tick()
    assert "It is done already." in remote.json("review", "a", "--json")["builder_says"]
    remote.accept("a")
    remote.tick()
    assert (remote.states()["a"], remote.landed()) == ("closed", [])
