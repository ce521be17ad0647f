"""What CI says of a pull request."""

import pytest
from teams import commit_on, landed, with_a_pull_request

pytestmark = pytest.mark.slow

LOG = "Set up\nexpected 2, got 3 \x1b[31m@everyone\n##[error]Exit code 1\nCleaning up"


@pytest.fixture
def team(world, hub):
    return with_a_pull_request(world, hub)


@pytest.fixture
def approved(team, hub):
    hub.review(1, "lead", "APPROVED")
    return team


def waits(team, hub):
    """Ticks, insists that nothing was paid or merged, and gives the reason that `status` shows."""
    team.tick()
    hub.requests.clear()
    reason = team.status()["a"]["reason"]
    assert (team.calls(), landed(hub), hub.requests) == ([], [], [])
    return reason


def lands(team, hub):
    team.tick()
    return landed(hub) == ["g/a"]


def test_runs_statuses_and_workflows_that_are_pending_hold_the_merge(approved, hub):
    for name, conclusion in (("docs", "skipped"), ("style", "neutral")):
        hub.check("gddc/a", name, conclusion)
    run = hub.check("gddc/a", "tests", None)  # on the second page
    hub.status("gddc/a", "jenkins", "pending")
    assert "waits for jenkins, tests" in waits(approved, hub)
    run |= {"status": "completed", "conclusion": "success"}
    hub.status("gddc/a", "jenkins", "success")
    hub.unfinished_workflows.add(hub.head_of(1))
    assert "waits for a workflow" in waits(approved, hub)
    hub.unfinished_workflows.clear()
    assert lands(approved, hub)


def test_checks_that_are_not_reported_yet_are_waited_for_but_not_for_ever(approved, hub):
    for name in ("quick", "slow"):
        hub.check("main", name, "success")
    assert "to be reported" in waits(approved, hub)
    hub.check("gddc/a", "quick", "success")
    assert "to be reported" in waits(approved, hub)
    hub.ahead += 300
    assert lands(approved, hub)


def test_a_repo_with_workflows_is_expected_to_run_a_check(approved, hub):
    commit_on(hub, approved, "main", ".github/workflows/ci.yml", "on: pull_request")
    assert "to be reported" in waits(approved, hub)
    hub.check("gddc/a", "tests", "success")
    assert lands(approved, hub)


def test_a_check_of_the_last_merged_pull_request_is_expected_of_the_next(approved, hub):
    hub.status("gddc/a", "jenkins", "success")
    assert lands(approved, hub)
    hub.review(2, "lead", "APPROVED")
    assert "to be reported" in approved.tick()


def test_red_goes_to_the_builder_once_and_before_any_review(team, hub):
    hub.check("gddc/a", "tests", "failure", LOG, notes=["Off by one"])
    hub.status("gddc/a", "jenkins", "pending")
    waits(team, hub)
    hub.status("gddc/a", "jenkins", "error", "It does not link")
    team.tick()
    brief = team.brief("a")
    for evidence in ("red on GitHub", "got 3", "src/a.txt:1: Off by one", "It does not link"):
        assert evidence in brief
    assert ("Cleaning up" in brief, "\x1b" in brief) == (False, False)
    assert (team.calls(), hub.git("show", "gddc/a:src/a.txt")) == (["a builder-build"], "work 2")

    hub.review(1, "lead", "APPROVED")
    assert "to be reported" in waits(team, hub)
    hub.check("gddc/a", "tests", "success")
    hub.status("gddc/a", "jenkins", "success")
    assert lands(team, hub)


def test_red_is_never_merged_and_its_rounds_are_bounded(team, hub):
    hub.forbidden = ("/logs",)
    for code in (0, 0, 0, 1):
        hub.review(1, "lead", "APPROVED")
        hub.check("gddc/a", "optional", "timed_out")
        output = team.tick(code=code)
    assert "red on GitHub in optional after 3 rounds" in output
    assert (team.calls(), landed(hub)) == (["a builder-build"] * 3, [])
    hub.check("gddc/a", "optional", "success")
    team.gddc("launch", "a")
    assert (landed(hub), "a builder-build" in team.calls()) == (["g/a"], False)


def test_a_check_that_never_ends_does_not_hold_a_repair_for_ever(team, hub):
    hub.check("gddc/a", "tests", "failure")
    hub.status("gddc/a", "policy", "pending")
    hub.ahead += 1_800
    team.tick()
    assert team.calls() == ["a builder-build"]


def test_red_on_main_too_costs_nothing_and_goes_on_once_main_is_mended(approved, hub):
    hub.check("gddc/a", "tests", "failure")
    on_main = hub.check("main", "tests", None)
    assert "waits for the result on main" in waits(approved, hub)
    on_main |= {"status": "completed", "conclusion": "failure"}
    assert "red in tests, and so is main" in waits(approved, hub)
    commit_on(hub, approved, "main", "other.txt", "the mend")
    assert "to be reported" in waits(approved, hub)
    hub.check("gddc/a", "tests", "success")
    assert lands(approved, hub)


def test_a_hotfix_gets_its_round_though_main_is_red(team, hub):
    team.node("fix", kind="Hotfix")
    hub.check("main", "tests", "failure")
    team.go()
    team.calls()
    hub.check("gddc/fix", "tests", "failure")
    team.doit()
    assert team.calls() == ["fix builder-build"]


def test_a_persons_node_waits_for_that_person(team, hub):
    team.node("mine", allowed_execution_modes=["human"])
    team.commit({"src/mine.txt": "by hand"}, branch="change/mine")
    team.gddc("submit", "mine")
    team.go()
    hub.check("gddc/mine", "tests", "failure")
    team.doit()
    assert (team.calls(), team.status()["mine"]["command"]) == ([], "gddc submit g/mine")


def test_a_cancelled_check_waits_for_a_person_to_run_it_again(approved, hub):
    hub.check("gddc/a", "tests", "cancelled", seconds=60)
    assert "no verdict came from tests" in waits(approved, hub)
    hub.check("gddc/a", "tests", "success")
    assert lands(approved, hub)


def test_a_green_job_does_not_hide_a_red_one_of_its_name_that_ran_beside_it(approved, hub):
    hub.check("gddc/a", "build", "failure", seconds=60)
    hub.check("gddc/a", "build", "success")
    approved.tick()
    assert (approved.calls(), landed(hub)) == (["a builder-build"], [])


def test_a_red_that_a_second_run_clears_is_not_paid_for_later(team, hub):
    hub.check("gddc/a", "tests", "failure")
    agent = team.scripts / "agent"
    agent.chmod(0o644)
    assert "red on GitHub in tests" in team.tick(code=1)
    agent.chmod(0o755)
    hub.check("gddc/a", "tests", "success")
    assert "needs a review" in waits(team, hub)


def test_with_hidden_examples_the_builder_gets_only_the_names(team, hub):
    team.write("features/hidden/secret.feature", "Feature: Secret")
    hub.check("gddc/a", "tests", "failure", LOG)
    team.tick()
    assert team.calls() == ["a builder-build"]
    assert "got 3" not in team.brief("a")
    assert team.packet("a")["evidence"]["output"].startswith("tests\n")


def test_a_token_that_cannot_read_checks_merges_nothing(approved, hub):
    hub.forbidden = ("/check-runs",)
    assert "must be able to read checks" in approved.tick(code=1)
    assert landed(hub) == []


def test_a_revert_waits_for_its_checks_and_parks_if_it_turns_one_red(team, hub):
    team.rules(release={"promote": "true", "observe": "false", "rollback": "true"})
    hub.check("gddc/a", "tests", "success")
    team.gddc("resume", "a", "--g4", "ok", code=None)
    assert "to be reported" in team.status()["a"]["reason"]
    hub.check("gddc/a-revert", "tests", "failure")
    team.doit()
    assert "its revert is red on GitHub in tests" in team.status()["a"]["reason"]
    assert (team.calls(), hub.git("show", "main:src/a.txt")) == ([], "work 1")
