"""Merges the pull request that is out once its checks allow, or has GitHub's merge queue do it.

The rows go to the node of `facts`, which is not the turn's when that reverts several nodes.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from gddc.host import trees
from gddc.model.errors import NotYetError
from gddc.model.text import some
from gddc.runtime.github import ci, hosting
from gddc.runtime.merge import remotes
from gddc.runtime.turn import Turn
from gddc.state.decide.facts import Facts
from gddc.state.ledger import events as ev
lazy from gddc.host.github.api import GitHubError, RejectedQueryError
lazy from gddc.host.github.merge_queue import Place, Removal
lazy from gddc.host.github.repo import GitHub

_PROTECTED, _HEAD_HAS_MOVED = 405, 409
_IN_THE_QUEUE = "it is in GitHub's merge queue"


def merge(turn: Turn, facts: Facts, message: str) -> str | None:
    """Gives the commit that GitHub made, or None if a new row says what comes instead.

    If the run is killed here, the next one sees the merge, or the pull request in the queue.
    """
    pull, _ = facts.history.proposal.offered
    with hosting.github(turn) as github:
        verdict = ci.PullChecks(turn, facts, github).before_merge()
        if verdict.red:
            _record_red(turn, facts, verdict.red)
            return None
        if verdict.wait:
            raise _not_yet(pull, verdict.wait)
        place = github.place_in_queue(pull.number)
        if place.has_queue:
            _enqueue(turn, facts, github, pull, place)
            raise _not_yet(pull, _IN_THE_QUEUE)
        with _refusals(pull):
            merged = github.merge(pull.number, pull.commit, message)
    remotes.fetch_main(turn.run, turn.work)
    return merged


def _enqueue(turn: Turn, facts: Facts, github: GitHub, pull: ev.Proposed, place: Place) -> None:
    intent = ev.Enqueuing(pull.commit, place.last_removal.id)
    if intent != facts.history.proposal.queued:
        turn.ledger.append(facts.node.key, intent, after=facts.history.length)
    if not place.is_queued:
        with _refusals(pull):
            github.enqueue(place, pull.commit)


def follow_queue(turn: Turn, facts: Facts) -> bool:
    """Waits while the queue has it. True if it has been thrown out, and new rows say so."""
    pull, intent = facts.history.proposal.pull, facts.history.proposal.queued
    if not (pull and intent):
        return False
    with hosting.github(turn) as github:
        place = github.place_in_queue(pull.number)
        removal = place.last_removal
        is_removed = removal.id != intent.last_removal
        if place.is_queued or place.is_merged or (is_removed and removal.reason == "merged"):
            raise _not_yet(pull, _IN_THE_QUEUE)
        if is_removed:
            _take_removal(turn, facts, github, removal)
    return is_removed


def _take_removal(turn: Turn, facts: Facts, github: GitHub, removal: Removal) -> None:
    (pull, proposal), key = facts.history.proposal.offered, facts.node.key
    checks = github.checks_on(removal.commit) if removal.commit else []
    verdict = ci.PullChecks(turn, facts, github).blame(removal.commit, checks)
    has_main_moved = turn.work.main_tip() != proposal.base
    if verdict.red:
        _record_red(turn, facts, verdict.red, ev.Dequeued())
    elif has_main_moved and (verdict.wait or "conflict" in removal.reason):
        turn.ledger.append(key, ev.Dequeued())
    elif verdict.wait:
        raise _not_yet(pull, f"in GitHub's merge queue {verdict.wait}")
    else:  # a person's doing, or a time limit: to queue it again unasked could go on for ever
        reason = f"{pull.url} was taken out of the merge queue ({removal.reason or 'no reason'})"
        turn.ledger.append(key, ev.Dequeued(), ev.Parked("merge", reason))


def withdraw(turn: Turn, facts: Facts, github: GitHub) -> None:
    """Takes it out of the queue, which would merge work that is no longer meant to land."""
    pull, _ = facts.history.proposal.offered
    if (place := github.place_in_queue(pull.number)).is_merged:
        return
    if place.is_queued:
        github.dequeue(place)
        turn.say("merge", f"took {pull.url} out of the merge queue")
    turn.record(ev.Dequeued())


def leaves_the_move_to_the_queue(turn: Turn, facts: Facts) -> bool:
    """Whether to stay behind main. Each move restarts the checks, which a busy main outruns."""
    proposal, main = facts.history.proposal, turn.work.main_tip()
    if not (proposal.shows(facts.receipt) and proposal.is_repeat):
        return False
    pull, intent = proposal.offered
    is_behind = intent.head == facts.history.work.head and intent.base != main
    if not is_behind or trees.apply(turn.repo, intent.base, intent.commit, onto=main)[1]:
        return False
    with hosting.github(turn) as github:
        has_queue = github.place_in_queue(pull.number).has_queue
        return has_queue and all(check.outcome != "red" for check in github.checks_on(pull.commit))


def _record_red(turn: Turn, facts: Facts, red: ev.CheckedOnGitHub, *before: ev.Event) -> None:
    """Sends the work back to its Builder, or parks a revert, which no Builder mends."""
    proposal, reason = facts.history.proposal.intent, f"red on GitHub in {some(red.names)}"
    parked = ev.Parked("merge", f"its revert is {reason}", red.output)
    turn.ledger.append(facts.node.key, *before, parked if proposal and proposal.reverts else red)
    turn.run.say(f"{facts.node.key}:merge", reason)


@contextmanager
def _refusals(pull: ev.Proposed) -> Iterator[None]:
    """Turns a refusal for a protection or a person's push into a wait, since nobody has failed."""
    try:
        yield
    except GitHubError as error:
        error.args = (f"{pull.url} is not merged. {error}",)
        is_unready = isinstance(error, RejectedQueryError) and error.kind == "UNPROCESSABLE"
        if is_unready or error.status in (_PROTECTED, _HEAD_HAS_MOVED):
            raise NotYetError(str(error)) from None
        raise


def _not_yet(pull: ev.Proposed, why: str) -> NotYetError:
    return NotYetError(f"{pull.url} is not merged yet: {why}.")
