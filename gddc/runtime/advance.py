"""Takes a node's next steps, one effect at a time, until a gate has passed or the node stops."""

from typing import assert_never

from gddc.host.locks import InterruptedRunError
from gddc.model.errors import GddcError, NotYetError, StalePlanError, explained
from gddc.model.plan import Gate, PlannedNode
from gddc.runtime.agents import calls
from gddc.runtime.branch import keeping, node_branch, recovery, rescue
from gddc.runtime.checks import checking
from gddc.runtime.checks.g0 import NotReadyError
from gddc.runtime.github import issue_agents
from gddc.runtime.github.route import PullRequestRoute
from gddc.runtime.merge import landing, pushes, queue, reverts
from gddc.runtime.release import releases
from gddc.runtime.run import Run
from gddc.runtime.sandbox.hindrances import FenceError
from gddc.runtime.turn import Turn, take_turn
from gddc.state.decide import steps
from gddc.state.decide.facts import Facts, Progress
from gddc.state.decide.stops import Stop, after_waiting
from gddc.state.ledger import events as ev
from gddc.state.ledger.storage import LedgerError, OvertakenError
from gddc.state.query.progress import history_of, progress_of, with_history
from gddc.views.inbox import save_inbox

_NEEDS_QUEUE = (steps.Merge, steps.SettleMove, steps.Revert, steps.Push, steps.Release)
_KEEPS_QUEUE = (steps.Publish, steps.Inspect, steps.CheckScope, steps.RunCheck, *_NEEDS_QUEUE)


def advance(run: Run, node: PlannedNode, gate: Gate) -> Progress | None:
    """Gives where the node then stands, or None if `run.troubles` says what went wrong."""
    try:
        with take_turn(run, node) as turn:
            if turn is None:
                return progress_of(run.project, node)
            progress = _take_steps(turn, gate)
            if not node.variant and (progress.is_closed or not progress.has_passed(gate)):
                save_inbox(run.project, with_history(run.project, progress))
            return progress
    except InterruptedRunError:
        run.troubles[node.key] = "the run was interrupted"
    except (GddcError, OSError) as error:
        run.troubles[node.key] = explained(error)
    return None


def _take_steps(turn: Turn, gate: Gate) -> Progress:
    while True:
        if turn.run.jobs.stop.is_set():
            raise InterruptedRunError
        progress = turn.progress()
        step = progress.step
        try:
            _record_consequences(turn, progress)
            if progress.has_passed(gate) or isinstance(step, Stop | steps.BuildVariants):
                return progress
            if not _took_a_lock(turn, step):
                keeping.secure_head(turn.project, progress.facts)
                _perform(turn, progress.facts, step)
        except OvertakenError:
            continue
        except (StalePlanError, LedgerError):
            raise
        except (GddcError, OSError) as error:
            at = "g0" if isinstance(error, NotReadyError) else step.gate or gate
            failed = not isinstance(error, NotYetError)
            cause = error.__cause__ or error
            wanted = cause.hindrances if isinstance(cause, FenceError) else ()
            return _wait(turn, ev.Waited(at, explained(error), failed, wanted))


def _record_consequences(turn: Turn, progress: Progress) -> None:
    if not progress.unrecorded:
        return
    turn.require_fresh_plan()
    if progress.is_closed and (progress.history.work.head or progress.facts.variants):
        rescue.clear(turn)
        if not turn.node.variant:
            keeping.let_go(turn.project, turn.node)
    turn.record(*progress.unrecorded, after=progress.recorded)
    for event in progress.unrecorded:
        if isinstance(event, ev.Parked):
            turn.say(event.gate, f"parked: {event.reason}")
        elif isinstance(event, ev.ReceiptIssued):
            turn.say("human-review", f"receipt {event.receipt} waits for you")


def _took_a_lock(turn: Turn, step: steps.Effect) -> bool:
    """Takes a lock that the step needs. That can take long, so the step is then asked for anew."""
    if not isinstance(step, _KEEPS_QUEUE):
        turn.leave_queue()
    if not turn.slots:
        turn.run.jobs.wait_for_earlier(turn.node.subject)
        turn.take_slots()
        return True
    if isinstance(step, _NEEDS_QUEUE) and not turn.in_queue:
        queue.enter(turn)
        return True
    return False


def _wait(turn: Turn, waited: ev.Waited) -> Progress:
    if history_of(turn.project, turn.node.subject).waited != waited:
        turn.record(waited)
    return Progress(turn.progress().facts, after_waiting(waited))


def _perform(turn: Turn, facts: Facts, step: steps.Effect) -> None:
    match step:
        case steps.Publish():
            node_branch.publish(turn, facts, step.gate)
        case steps.Sync():
            if not recovery.recovered(turn, facts):
                node_branch.sync(turn, facts)
        case steps.TakeMain():
            node_branch.take_main(turn, facts, step.gate)
        case steps.Inspect():
            node_branch.inspect_scenarios(turn, facts, step.key)
        case steps.AskByIssue():
            issue_agents.begin(turn, facts, step)
        case steps.PostIssue():
            issue_agents.post(turn, facts)
        case steps.CloseTicket():
            issue_agents.close(turn, facts)
        case steps.Propose():
            PullRequestRoute(turn).show_receipt(facts)
        case steps.Call():
            calls.make(turn, facts, step)
        case steps.Adopt():
            calls.adopt(turn, facts)
        case steps.CheckScope():
            checking.check_scope(turn, facts, step.key)
        case steps.RunCheck():
            checking.check_command(turn, facts, step)
        case steps.DeployPre():
            releases.deploy_pre(turn, facts)
        case steps.Merge():
            landing.merge(turn, facts)
        case steps.SettleMove():
            queue.settle(turn, facts)
        case steps.Revert():
            reverts.revert(turn)
        case steps.Push():
            pushes.push(turn, facts, step.gate)
        case steps.Release():
            releases.release(turn)
        case _:
            assert_never(step)
