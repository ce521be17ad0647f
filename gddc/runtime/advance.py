"""Takes a node's next steps until a gate is settled. Every doit task's action ends up here."""

from concurrent.futures import ThreadPoolExecutor
from typing import assert_never

from gddc.host.locks import InterruptedRunError
from gddc.model.errors import GddcError, NotYetError, StalePlanError, explained
from gddc.model.plan import Gate, PlannedNode, is_builder
from gddc.runtime.agents import calls
from gddc.runtime.branch import keeping, node_branch, recovery
from gddc.runtime.checks import checking
from gddc.runtime.checks.g0 import LackError
from gddc.runtime.github import issue_agents
from gddc.runtime.jobs import workspace
from gddc.runtime.merge import landing, pushes, queue, reverts
from gddc.runtime.release import releases
from gddc.runtime.run import Run
from gddc.runtime.turn import Turn, take_turn
from gddc.state.decide import steps
from gddc.state.decide.facts import Standing
from gddc.state.ledger import events as ev
from gddc.state.ledger.storage import LedgerError, OvertakenError
from gddc.state.query.progress import history_of, look
from gddc.views.inbox import save_inbox

_NEEDS_QUEUE = (steps.Merge, steps.SettleMove, steps.Revert, steps.Push, steps.Release)
_KEEPS_QUEUE = (steps.Publish, steps.Inspect, steps.CheckScope, steps.RunCheck, *_NEEDS_QUEUE)


def advance(run: Run, node: PlannedNode, gate: Gate) -> bool:
    """Whether the gate has passed. Earlier gates are settled first, whatever doit was told."""
    with take_turn(run, node) as turn:
        if turn is None:
            if not (passed := look(run.project, node).has_passed(gate)):
                run.left_to_others.add(node.key)
            return passed
        try:
            standing = _take_steps(turn, gate)
            passed = standing.has_passed(gate)
            if not node.variant and (standing.is_closed or not passed):
                save_inbox(run.project, standing)
            return passed
        except InterruptedRunError:
            run.troubles[node.key] = "the run was interrupted"
        except (GddcError, OSError) as error:
            run.troubles[node.key] = explained(error)
        return False


def _take_steps(turn: Turn, gate: Gate) -> Standing:
    while True:
        if turn.run.jobs.stop.is_set():
            raise InterruptedRunError
        standing = turn.look()
        step = standing.step
        try:
            _record_consequences(turn, standing)
            if standing.has_passed(gate) or isinstance(step, steps.Stop):
                return standing
            if not _took_a_lock(turn, step):
                keeping.secure_head(turn.project, standing.situation)
                _perform(turn, standing, step)
        except OvertakenError:
            continue
        except (StalePlanError, LedgerError):
            raise
        except (GddcError, OSError) as error:
            at = "g0" if isinstance(error, LackError) else step.gate or gate
            failed = not isinstance(error, NotYetError)
            return _wait(turn, ev.Waited(at, explained(error), failed))


def _record_consequences(turn: Turn, standing: Standing) -> None:
    if not standing.unrecorded:
        return
    turn.confirm()
    if standing.is_closed and (standing.history.head or standing.situation.variants):
        workspace.clear(turn)
        if not turn.node.variant:
            keeping.let_go(turn.project, turn.node)
    turn.record(*standing.unrecorded, after=standing.recorded)
    for event in standing.unrecorded:
        if isinstance(event, ev.Parked):
            turn.say(event.gate, f"parked: {event.reason}")
        elif isinstance(event, ev.ReceiptIssued):
            turn.say("human-review", f"receipt {event.receipt} waits for you")


def _took_a_lock(turn: Turn, step: steps.Work) -> bool:
    """Taking one can take long, and the step may no longer be the next one by then."""
    if not isinstance(step, _KEEPS_QUEUE):
        turn.leave_queue()
    if isinstance(step, steps.BuildVariants):
        turn.release_locks()
        return False
    if not turn.slots:
        turn.run.jobs.wait_for_earlier(turn.node.subject)
        turn.take_slots()
        return True
    if isinstance(step, _NEEDS_QUEUE) and not turn.in_queue:
        queue.enter(turn)
        return True
    return False


def _wait(turn: Turn, waited: ev.Waited) -> Standing:
    if history_of(turn.project, turn.node.subject).waited != waited:
        turn.record(waited)
    return Standing(turn.look().situation, steps.after_waiting(waited))


def _perform(turn: Turn, standing: Standing, step: steps.Work) -> None:
    s = standing.situation
    match step:
        case steps.Publish():
            node_branch.publish(turn, s, step.gate)
        case steps.Sync():
            if not recovery.recovered(turn, s):
                node_branch.sync(turn, s)
        case steps.TakeMain():
            node_branch.take_main(turn, s, step.gate)
        case steps.Inspect():
            node_branch.inspect_scenarios(turn, s, step.key)
        case steps.Call() if s.builds_remotely and is_builder(step.role):
            issue_agents.begin(turn, s, step)
        case steps.Adopt() if s.history.call and s.history.call.via == "issue":
            issue_agents.post(turn, s, s.history.call)
        case steps.CloseTicket():
            issue_agents.close(turn, s)
        case steps.Propose():
            landing.propose(turn, s)
        case steps.Call():
            calls.make(turn, s, step)
        case steps.Adopt():
            calls.adopt(turn, s)
        case steps.CheckScope():
            checking.check_scope(turn, s, step.key)
        case steps.RunCheck():
            checking.check_command(turn, s, step)
        case steps.BuildVariants():
            _build_variants(turn, standing)
        case steps.DeployPre():
            releases.deploy_pre(turn, s)
        case steps.Merge():
            landing.merge(turn, s)
        case steps.SettleMove():
            queue.settle(turn, s)
        case steps.Revert():
            reverts.revert(turn)
        case steps.Push():
            pushes.push(turn, s, step.gate)
        case steps.Release():
            releases.release(turn)
        case _:
            assert_never(step)


def _build_variants(turn: Turn, standing: Standing) -> None:
    moving = [variant.node for variant in standing.situation.variants if variant.can_move]
    with ThreadPoolExecutor(len(moving)) as pool:
        list(pool.map(lambda variant: advance(turn.run, variant, "g2"), moving))
    if turn.run.jobs.stop.is_set():
        raise InterruptedRunError
    trouble = turn.run.troubles.pop(turn.node.key, None)
    for variant in turn.look().situation.variants:
        if variant.can_move and (waited := variant.history.waited):
            other = GddcError if waited.failed else NotYetError
            raise (LackError if waited.gate == "g0" else other)(waited.reason)
    if turn.node.key in turn.run.left_to_others:
        trouble = "another process is building one of its variants"
    if trouble:
        raise GddcError(trouble)
