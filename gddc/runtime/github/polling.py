"""Starts a run by asking GitHub what has happened to the jobs that are open."""

from gddc.host.locks import InterruptedRunError
from gddc.model.errors import GddcError, explained
from gddc.runtime.github import ci, hosting, issue_agents, merging, pull_requests
from gddc.runtime.run import Run
from gddc.runtime.turn import Turn, take_turn
from gddc.state.decide.facts import Progress
from gddc.state.decide.steps import Merge
from gddc.state.ledger.storage import OvertakenError
from gddc.state.query.progress import ProgressReader
lazy from gddc.host.github.repo import GitHub, PullRequest

_Listings = dict[str, list["PullRequest"]]


def refresh(run: Run, asked: set[str]) -> None:
    project, plan = run.project, run.project.plan
    if project.objection_to_sources():
        return
    reader, keys = ProgressReader(project), (asked - project.ledger.closed()) & plan.nodes.keys()
    histories = {key: reader.of(plan.nodes[key]).history for key in sorted(keys)}
    tickets = filter(None, (history.issue.ticket for history in histories.values()))
    since, listings = min((ticket.at for ticket in tickets), default=0), _Listings()
    for key, history in histories.items():
        if history.main.final or not (history.proposal.pull or history.issue.ticket):
            continue
        with take_turn(run, plan.nodes[key]) as turn:
            try:
                if turn:
                    _poll(turn, since, listings)
            except OvertakenError:
                continue
            except InterruptedRunError:
                return
            except (GddcError, OSError) as error:
                run.troubles[key] = explained(error)


def _poll(turn: Turn, since: float, listings: _Listings) -> None:
    with hosting.github(turn) as github:
        now = turn.progress()
        job, call = now.history.issue, now.history.calls.running
        is_busy = now.unrecorded or now.history.work.unpublished or (call and call.via != "issue")
        if job.ticket and not (is_busy or job.merged_outside):
            if turn.work.subject not in listings:
                listings[turn.work.subject] = github.pulls_since(since)
            issue_agents.poll(turn, now.facts, github, listings[turn.work.subject])
            now = turn.progress()
        own = now.history.proposal
        if own.pull and own.intent and not (own.intent.reverts or now.history.calls.running):
            turn.require_fresh_plan()
            turn.record(*now.unrecorded, after=now.recorded)
            pull_requests.poll(turn, now.facts, github)
            _follow_up(turn, turn.progress(), github)


def _follow_up(turn: Turn, now: Progress, github: GitHub) -> None:
    own, is_idle = now.history.proposal, not (now.history.attempt.parked or now.unrecorded)
    if own.queued and not isinstance(now.step, Merge):
        merging.withdraw(turn, now.facts, github)
    elif is_idle and own.shows(now.facts.receipt) and (now.cause == "receipt" or own.red):
        ci.PullChecks(turn, now.facts, github).take_in()  # one that is about to merge does so then
