"""Starts a run by asking GitHub what has happened to the jobs that are open."""

from typing import TYPE_CHECKING

from gddc.host.locks import InterruptedRunError
from gddc.model.errors import GddcError, explained
from gddc.runtime.github import ci, hosting, issue_agents, merging, pull_requests
from gddc.runtime.run import Run
from gddc.runtime.turn import Turn, take_turn
from gddc.state.decide.facts import Standing
from gddc.state.decide.steps import Merge
from gddc.state.ledger import events as ev
from gddc.state.ledger.storage import OvertakenError
from gddc.state.query.progress import Survey

if TYPE_CHECKING:
    from gddc.host.github.repo import PullRequest

_Listings = dict[str, list["PullRequest"]]


def refresh(run: Run) -> None:
    project, plan = run.project, run.project.plan
    if project.objection_to_sources():
        return
    ledger, survey = project.ledger, Survey(project)
    keys = (ledger.subjects(ev.Proposed) | ledger.subjects(ev.Asked)) - ledger.closed()
    standings = [survey.standing(plan.nodes[key]) for key in sorted(keys) if key in plan.nodes]
    since = min((each.history.ticket.at for each in standings if each.history.ticket), default=0)
    listings: _Listings = {}
    for standing in standings:
        node, history = standing.node, standing.history
        if history.final or not (history.pull or history.ticket):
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
        standing = turn.look()
        history = standing.history
        is_quiet = not (
            standing.unrecorded
            or history.unpublished
            or (history.call and history.call.via != "issue")
        )
        if is_quiet and history.ticket and not history.outside:
            if turn.work.subject not in listings:
                listings[turn.work.subject] = github.pulls_since(since)
            issue_agents.poll(turn, standing.situation, github, listings[turn.work.subject])
            standing = turn.look()
        history = standing.history
        if history.pull and not history.call and history.proposal and not history.proposal.reverts:
            turn.confirm()
            turn.record(*standing.unrecorded, after=standing.recorded)
            pull_requests.poll(turn, standing.situation, github)
            standing = turn.look()
            if standing.history.queued and not isinstance(standing.step, Merge):
                merging.withdraw(turn, standing.situation, github)
            elif standing.situation.is_proposed and _waits_on_its_pull_request(standing):
                ci.take_in(turn, standing.situation, github)


def _waits_on_its_pull_request(standing: Standing) -> bool:
    """One that is about to merge reads its checks then."""
    history = standing.history
    return not (history.parked or standing.unrecorded) and (
        standing.awaits_answer or bool(history.red_on_github)
    )
