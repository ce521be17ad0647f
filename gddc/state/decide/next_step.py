"""The one pure function that says what comes next for a node. Runs and views both ask it."""

from msgspec.structs import replace

from gddc.state.decide import approvals, branch, scenarios
from gddc.state.decide.checks import is_mended
from gddc.state.decide.facts import Facts, Progress
from gddc.state.decide.gate import definition
from gddc.state.decide.github.issue_agents import before_closing, while_out
from gddc.state.decide.main_branch import left_main, taken_back
from gddc.state.decide.steps import Adopt, Decision, Publish, Record, SettleMove, Step
from gddc.state.decide.stops import CLOSED, Remedy, Stop, waits_for
from gddc.state.decide.train.boarding import boarding
from gddc.state.ledger import events as ev


def next_step(facts: Facts) -> Progress:
    """The node's next step, after the rows that need no work, such as a receipt or a park."""
    unrecorded: list[ev.Event] = []
    while isinstance(step := _decide(facts), Record):
        unrecorded.append(step.event)
        facts = replace(facts, history=facts.history.after(step.event))
        if isinstance(step.event, ev.Closed):
            return Progress(facts, CLOSED, tuple(unrecorded))
    return Progress(facts, step, tuple(unrecorded))


def _decide(facts: Facts) -> Step | Record:
    node, history = facts.node, facts.history
    if history.main.moving:
        return SettleMove("merge")
    if (call := history.calls.running) and not history.attempt.parked:
        return while_out(call, history.issue) or Adopt(call.gate)
    if not history.main.final:
        if held := _held(facts):
            return held
        if history.opened.contract != node.contract:
            return Record(ev.Opened.of(node))
    if parked := history.attempt.parked:
        if is_mended(facts, parked):
            return Record(ev.Relaunched("gddc"))
        if history.work.unpublished and history.calls.is_blocked:  # its owner looks on the branch
            return Publish(parked.gate)
        return Stop("parked", parked.gate, parked.reason, Remedy("launch", node.key))
    if timed_out := history.attempt.timed_out:
        reason = f"the {timed_out.role} call ran out of time after {timed_out.seconds:.0f} s"
        return Record(ev.Parked(timed_out.gate, reason, timed_out.tail))
    if step := taken_back(facts) or left_main(facts) or _first_open_gate(facts):
        return step
    return before_closing(history.issue) or (CLOSED if node.variant else Record(ev.Closed()))


def _held(facts: Facts) -> Stop | None:
    if facts.node.status == "deferred":
        return Stop("deferred", reason=f"{facts.node.file} says `status: deferred`")
    if facts.open_dependencies and not (facts.history.attempt.parked or facts.ahead_of):
        return waits_for(facts.open_dependencies)
    return None


def _first_open_gate(facts: Facts) -> Decision:
    if facts.history.main.final:
        step = definition("merge").decide(facts)
        return step or (definition("release").decide(facts) if "release" in facts.gates else None)
    if "g2" in facts.gates and (unapproved := approvals.zones(facts)):
        return unapproved
    in_step_with_branch = False
    for gate in facts.gates:
        if gate in ("tests", "build") and not in_step_with_branch:
            if step := branch.upkeep(facts, gate) or scenarios.upkeep(facts, gate):
                return step
            in_step_with_branch = True
        if step := boarding(facts, gate) or definition(gate).decide(facts):
            return step
    return None
