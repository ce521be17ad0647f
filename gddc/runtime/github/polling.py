"""Starts a run by asking GitHub what has happened to the jobs that are open."""

from typing import TYPE_CHECKING

from gddc.host.locks import InterruptedRunError
from gddc.model.errors import GddcError, explained
from gddc.runtime.github import ci, hosting, issue_agents, merging, pull_requests
from gddc.runtime.run import Run
from gddc.runtime.turn import Turn, take_turn
from gddc.state.decide.facts import Progress
from gddc.state.decide.steps import Merge
from gddc.state.ledger.storage import OvertakenError
from gddc.state.query.progress import ProgressReader

if TYPE_CHECKING:
    from gddc.host.github.repo import PullRequest

_Listings = dict[str, list["PullRequest"]]


def refresh(run: Run, asked: set[str]) -> None:
    project, plan = run.project, run.project.plan
    if project.objection_to_sources():
        return
    ledger, reader = project.ledger, ProgressReader(project)
    keys = asked - ledger.closed()
    all_progress = [reader.of(plan.nodes[key]) for key in sorted(keys) if key in plan.nodes]
    since = min(
        (each.history.issue.ticket.at for each in all_progress if each.history.issue.ticket),
        default=0,
    )
    listings: _Listings = {}
    for progress in all_progress:
        node, history = progress.node, progress.history
        if history.main.final or not (history.proposal.pull or history.issue.ticket):
            continue
        with take_turn(run, node) as turn:
            try:
                if turn:
                    _poll(turn, since, listings)
            except OvertakenError:
                continue
            except InterruptedRunError:
                return
            except (GddcError, OSError) as error:
                run.troubles[node.key] = explained(error)


def _poll(turn: Turn, since: float, listings: _Listings) -> None:
    with hosting.github(turn) as github:
        progress = turn.progress()
        history = progress.history
        is_quiet = not (
            progress.unrecorded
            or history.work.unpublished
            or (history.calls.running and history.calls.running.via != "issue")
        )
        if is_quiet and history.issue.ticket and not history.issue.merged_outside:
            if turn.work.subject not in listings:
                listings[turn.work.subject] = github.pulls_since(since)
            issue_agents.poll(turn, progress.facts, github, listings[turn.work.subject])
            progress = turn.progress()
        history = progress.history
        if (
            history.proposal.pull
            and not history.calls.running
            and history.proposal.intent
            and not history.proposal.intent.reverts
        ):
            turn.require_fresh_plan()
            turn.record(*progress.unrecorded, after=progress.recorded)
            pull_requests.poll(turn, progress.facts, github)
            progress = turn.progress()
            if progress.history.proposal.queued and not isinstance(progress.step, Merge):
                merging.withdraw(turn, progress.facts, github)
            elif progress.history.proposal.shows(
                progress.facts.receipt
            ) and _waits_on_its_pull_request(progress):
                ci.take_in(turn, progress.facts, github)


def _waits_on_its_pull_request(progress: Progress) -> bool:
    """One that is about to merge reads its checks then."""
    history = progress.history
    return not (history.attempt.parked or progress.unrecorded) and (
        progress.cause == "receipt" or bool(history.proposal.red)
    )
