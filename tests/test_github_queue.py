"""A main that only GitHub's merge queue can move."""

import time

import pytest
from teams import commit_on, landed, with_a_pull_request

pytestmark = pytest.mark.slow


@pytest.fixture
def approved(world, hub):
    hub.queue = []
    team = with_a_pull_request(world, hub)
    hub.review(1, "lead", "APPROVED")
    return team


@pytest.fixture
def queued(approved, hub):
    assert "is in GitHub's merge queue" in approved.tick()
    assert hub.queue == [1]
    return approved


def test_it_is_left_alone_in_the_queue_and_lands_with_its_merge(queued, hub):
    head = hub.head_of(1)
    commit_on(hub, queued, "main", "other.txt", "theirs")
    queued.tick()
    assert (hub.queue, hub.head_of(1), queued.checks()) == ([1], head, [])
    assert "merge queue" in queued.status()["a"]["reason"]
    hub.merge_from_queue(1)
    queued.tick()
    assert queued.states() == {"a": "closed", "b": "human-review"}
    assert "was not checked by gddc" in queued.gddc("review", "a")


def test_a_refusal_to_enqueue_waits_and_is_tried_again(approved, hub):
    hub.protection = "Pull request needs a review from a code owner"
    assert "code owner" in approved.tick()
    hub.protection = None
    approved.tick()
    assert hub.queue == [1]


def test_a_red_merge_group_goes_to_the_builder_on_todays_main(queued, hub):
    commit_on(hub, queued, "main", "other.txt", "theirs")
    group = hub.merge_group(1)
    hub.check(group, "integration", "failure", "It clashes with other.txt")
    hub.remove_from_queue(1, "failed_checks", group)
    queued.script("builder-build", "cp other.txt src/a.txt")
    queued.tick()
    assert "It clashes with other.txt" in queued.brief("a")
    assert (queued.calls(), hub.queue) == (["a builder-build"], [])
    assert hub.git("show", "gddc/a:src/a.txt") == "theirs"
    hub.review(1, "lead", "APPROVED")
    queued.tick()
    queued.tick()
    assert (queued.calls(), hub.queue) == ([], [1])


def test_a_merge_group_that_is_red_like_main_waits_for_main(queued, hub):
    group = hub.merge_group(1)
    for revision in (group, "main"):
        hub.check(revision, "integration", "failure")
    hub.remove_from_queue(1, "failed_checks", group)
    assert "and so is main" in queued.tick()
    commit_on(hub, queued, "main", "other.txt", "the mend")
    queued.tick()
    assert (queued.calls(), hub.queue) == ([], [1])


def test_a_conflict_in_the_queue_gets_its_round(queued, hub):
    commit_on(hub, queued, "main", "src/a.txt", "theirs")
    hub.remove_from_queue(1, "merge_conflict")
    queued.tick()
    assert queued.packet("a")["evidence"]["name"] == "conflict"
    assert (queued.states()["a"], hub.queue) == ("human-review", [])


def test_taken_out_by_a_person_it_parks_until_it_is_launched(queued, hub):
    hub.remove_from_queue(1, "manual")
    assert "taken out of the merge queue (manual)" in queued.tick(code=1)
    queued.gddc("launch", "a")
    queued.tick()
    assert (queued.calls(), hub.queue) == ([], [1])


def test_a_block_takes_it_out_of_the_queue(queued, hub):
    queued.gddc("review", "a", "block")
    queued.tick()
    assert (hub.queue, queued.states()["a"]) == ([], "rejected")


def test_a_block_that_comes_too_late_is_reverted_through_the_queue(queued, hub):
    queued.gddc("review", "a", "block")
    hub.merge_from_queue(1)
    queued.tick()
    head = hub.head_of(2)
    commit_on(hub, queued, "main", "other.txt", "theirs")
    queued.tick()
    assert (hub.queue, hub.head_of(2)) == ([2], head)
    hub.merge_from_queue(2)
    queued.tick()
    assert "src/a.txt" not in hub.git("ls-tree", "-r", "main")
    assert queued.states() == {"a": "rejected", "b": "pending"}


def test_on_a_busy_main_it_moves_once_and_then_gets_in(approved, hub):
    hub.check("gddc/a", "tests", "success")
    commit_on(hub, approved, "main", "first.txt", "theirs")
    assert "to be reported" in approved.tick()
    assert approved.checks() == ["a unit", "a full"]
    hub.check("gddc/a", "tests", "success")
    commit_on(hub, approved, "main", "second.txt", "theirs")
    approved.tick()
    assert (approved.checks(), hub.queue) == ([], [1])


def test_a_kill_as_it_enters_the_queue_does_not_hide_its_removal(approved, hub):
    run = approved.start("gddc", "heartbeat")
    hub.after_enqueue = lambda: (run.kill(), time.sleep(0.1))
    run.wait()
    hub.after_enqueue = None
    hub.remove_from_queue(1, "checks_timed_out")
    assert "(checks_timed_out)" in approved.tick(code=1)
    assert hub.queue == []


def test_a_server_from_before_merge_queues_merges_at_once(approved, hub):
    hub.queue, hub.knows_queues = None, False
    approved.tick()
    assert landed(hub) == ["g/a"]
