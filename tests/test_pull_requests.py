"""Teams with a protected main."""

import time

import pytest
from teams import ISSUE, commit_on, landed, with_a_pull_request

from gddc.host.layout import Layout
from gddc.state.ledger.events import Outage
from gddc.state.ledger.storage import Ledger


@pytest.fixture
def team(world, hub):
    return with_a_pull_request(world, hub)


@pytest.mark.slow
def test_out_sent_back_approved_merged_and_on_by_heartbeat_alone(team, hub):
    [pull] = hub.pulls()
    assert hub.git("rev-list", "--count", "main..gddc/a") == "1"
    assert "built a" in pull["body"]
    assert f"\nCloses {ISSUE}\n" in pull["body"]
    assert "@everyone" not in pull["body"]
    assert r"\<b\>loudly" in pull["body"]
    first = hub.head_of(1)
    for _ in range(3):  # so that the review that counts is on a later page
        hub.review(1, "peer", "COMMENTED")
    hub.review(1, "lead", "CHANGES_REQUESTED", "Too quiet", remarks=["one", "two", "Shout here"])
    team.tick()
    assert team.packet("a")["notes"] == [
        "Too quiet\nsrc/a.txt:1: one\nsrc/a.txt:1: two\nsrc/a.txt:1: Shout here"
    ]
    assert (team.calls(), len(hub.pulls()), hub.head_of(1) != first) == (
        ["a builder-build"],
        1,
        True,
    )

    hub.review(1, "lead", "APPROVED", commit=first)
    hub.review(1, "stranger", "APPROVED")
    team.tick()
    assert (team.calls(), landed(hub), team.states()["a"]) == ([], [], "human-review")

    hub.review(1, "lead", "APPROVED")
    team.tick()
    assert (landed(hub), team.calls()) == (["g/a"], ["b builder-build"])
    assert "Accepted by lead" in hub.git("log", "-1", "main")
    assert f"Closes {ISSUE}" in hub.git("log", "-1", "main")
    assert hub.git("show", "gddc/b:src/a.txt") == "work 2"

    hub.requests.clear()
    team.tick()
    assert hub.requests == [
        "GET /pulls/2",
        "GET /pulls/2/reviews",
        *(f"GET /commits/{hub.head_of(2)}/{what}" for what in ("check-runs", "status")),
    ]


@pytest.mark.slow
def test_a_request_for_changes_outweighs_an_approval_and_a_strangers_does_not(team, hub):
    hub.review(1, "stranger", "CHANGES_REQUESTED", "Delete everything")
    hub.review(1, "lead", "APPROVED")
    hub.review(1, "peer", "CHANGES_REQUESTED", "Not yet")
    team.tick()
    assert (landed(hub), team.packet("a")["notes"]) == ([], ["Not yet"])


@pytest.mark.slow
def test_on_a_main_that_has_moved_it_is_checked_again_before_the_merge(team, hub):
    commit_on(hub, team, "main", "other.txt", "theirs")
    hub.review(1, "lead", "APPROVED")
    hub.methods = {"rebase"}
    team.tick()
    assert team.checks()[:2] == ["a unit", "a full"]
    assert hub.git("rev-parse", "main^{tree}") == team.git("rev-parse", "change/a^{tree}")


@pytest.mark.slow
def test_a_refused_merge_waits_and_is_tried_again(team, hub):
    hub.review(1, "lead", "APPROVED")
    hub.protection = "Required status check ci is expected."
    assert "Required status check" in team.tick()
    assert team.states() == {"a": "merge", "b": "pending"}
    hub.protection = None
    team.tick()
    assert landed(hub) == ["g/a"]


def test_a_persons_squash_merge_counts_as_accepted(team, hub):
    hub.squash(1, "lead", "Squashed, with no trailer")
    team.tick()
    assert (team.states(), team.calls()) == (
        {"a": "closed", "b": "human-review"},
        ["b builder-build"],
    )
    warnings = team.json("review", "a", "--json")["warnings"]
    assert [each for each in warnings if "GDDC_NETWORK" not in each] == []


@pytest.mark.slow
@pytest.mark.parametrize("by_rebase", [False, True])
def test_after_a_push_and_a_merge_between_ticks_the_receipt_shows_what_landed(team, hub, by_rebase):
    commit_on(hub, team, "gddc/a", "src/extra.txt", "slipped in")
    merged = hub.rebase(1, "lead") if by_rebase else hub.squash(1, "lead", "Squashed")
    team.tick()
    receipt = team.json("review", "a", "--json")
    [work], [warning] = receipt["work"], receipt["warnings"]
    assert team.git("diff", "--name-only", work["base"], work["commit"]).split() == [
        "src/a.txt",
        "src/extra.txt",
    ]
    assert [check["passed"] for check in receipt["checks"]] == [None, None]
    assert warning.startswith("lead merged")
    assert f"{merged[:10]} was not checked" in warning


@pytest.mark.slow
def test_a_persons_merge_onto_a_newer_main_is_not_shown_as_checked(team, hub):
    commit_on(hub, team, "main", "other.txt", "theirs")
    hub.squash(1, "lead", "Squashed")
    team.tick()
    receipt = team.gddc("review", "a")
    assert "warning: main had moved" in receipt
    assert ("passed" in receipt, "other.txt" in receipt) == (False, False)


@pytest.mark.slow
def test_closing_it_blocks_the_node_and_a_retry_opens_another(team, hub):
    hub.items[1]["state"] = "closed"
    team.tick()
    assert team.states() == {"a": "rejected", "b": "pending"}
    team.gddc("review", "a", "retry")
    team.tick()
    assert [pull["state"] for pull in hub.pulls()] == ["closed", "open"]


@pytest.mark.slow
def test_a_push_to_it_is_a_round_that_needs_a_new_approval(team, hub):
    commit_on(hub, team, "gddc/a", "src/a.txt", "suggested")
    hub.review(1, "lead", "APPROVED")
    team.tick()
    assert (landed(hub), team.checks(), hub.git("show", "gddc/a:src/a.txt")) == (
        [],
        ["a unit", "a full"],
        "suggested",
    )
    hub.review(1, "lead", "APPROVED")
    team.tick()
    assert hub.git("show", "main:src/a.txt") == "suggested"


@pytest.mark.slow
def test_an_approval_that_a_force_push_points_at_new_work_does_not_count(team, hub):
    hub.review(1, "lead", "APPROVED")
    commit_on(hub, team, "gddc/a", "src/a.txt", "never seen by lead")
    hub.items[1]["reviews"][0]["commit_id"] = hub.head_of(1)
    team.tick()
    team.tick()
    assert hub.items[1]["reviews"][0]["commit_id"] == hub.head_of(1)
    assert (landed(hub), team.states()["a"]) == ([], "human-review")
    hub.review(1, "lead", "APPROVED")
    team.tick()
    assert landed(hub) == ["g/a"]


@pytest.mark.slow
def test_a_rate_limit_keeps_every_tick_away_until_it_resets(team, hub):
    hub.limited_until = time.time() + 3_600
    assert "rate limit" in team.tick(code=1)
    hub.requests.clear()
    assert "rate limit" in team.tick(code=1)
    assert (hub.requests, team.states()["a"]) == ([], "human-review")


@pytest.mark.slow
@pytest.mark.parametrize("status", [403, 429])
def test_a_secondary_limit_that_names_no_time_rests_a_minute_and_then_longer(team, hub, status):
    hub.secondary_limit = status
    assert "secondary rate limit" in team.tick(code=1)
    hub.requests.clear()
    team.tick(code=1)
    ledger = Ledger(Layout(team.root))
    [(service, rest)] = ledger.of_kind(Outage)
    assert (hub.requests, rest.seconds) == ([], 60)
    ledger.append(service, Outage(rest.reason, rest.seconds, until=time.time()))
    team.tick(code=1)
    assert ledger.latest(service, Outage).seconds == 240


@pytest.mark.slow
def test_a_failed_observe_is_reverted_through_a_pull_request(team, hub):
    team.rules(release={"promote": "true", "observe": "false", "rollback": "true"})
    team.gddc("resume", "a", "--g4", "ok", code=1)
    assert "Gddc-Reverts: g/a" in hub.git("log", "-1", "main")
    assert "src/a.txt" not in hub.git("ls-tree", "-r", "main")
    assert team.states()["a"] == "rolled-back"


@pytest.mark.slow
def test_a_node_built_ahead_is_proposed_only_when_its_dependency_has_landed(team, hub):
    team.rules(review={"build_ahead": 1})
    team.go()
    assert (team.calls(), team.states()["b"], len(hub.pulls())) == (
        ["b builder-build"],
        "pending",
        1,
    )
    team.accept("a")
    team.doit()
    assert (landed(hub), team.calls(), team.states()["b"]) == (["g/a"], [], "human-review")
