"""The one pure function that says what comes next for a node. Runs and views both ask it."""

from gddc.state.decide import approvals, branch
from gddc.state.decide.facts import Situation, Standing
from gddc.state.decide.gate import definition
from gddc.state.decide.main_branch import left_main, taken_back
from gddc.state.decide.steps import (
    CLOSED,
    Adopt,
    CloseTicket,
    Decision,
    Record,
    SettleMove,
    Step,
    Stop,
    waits_for,
)
from gddc.state.ledger import events as ev
from gddc.state.query import scenarios


def next_step(situation: Situation) -> Standing:
    unrecorded: list[ev.Event] = []
    while isinstance(step := _decide(situation), Record):
        unrecorded.append(step.event)
        situation.history.add(step.event)
        if isinstance(step.event, ev.Closed):
            return Standing(situation, CLOSED, tuple(unrecorded))
    return Standing(situation, step, tuple(unrecorded))


def _decide(s: Situation) -> Step | Record:
    node, history = s.node, s.history
    if history.moving_main:
        return SettleMove("merge")
    if history.call and not history.parked:
        call, ticket = history.call, history.ticket
        if ticket and ticket.job == call.job:
            return Stop("building", call.gate, f"{call.executor} has it in {ticket.url}")
        return Adopt(call.gate)
    if not history.final:
        if held := _held(s):
            return held
        if history.contract != node.contract:
            return Record(ev.Opened.of(node))
    if parked := history.parked:
        return Stop("parked", parked.gate, parked.reason, f"gddc launch {node.key}")
    if timed_out := history.timed_out:
        reason = f"the {timed_out.role} call ran out of time after {timed_out.seconds:.0f} s"
        return Record(ev.Parked(timed_out.gate, reason, timed_out.tail))
    if step := taken_back(s) or left_main(s) or _first_open_gate(s):
        return step
    if history.ticket:
        return CloseTicket("merge")
    return CLOSED if node.variant else Record(ev.Closed())


def _held(s: Situation) -> Stop | None:
    if s.node.status == "deferred":
        return Stop("deferred", reason=f"{s.node.file} says `status: deferred`")
    if s.open_dependencies and not (s.history.parked or s.ahead_of):
        return waits_for(s.open_dependencies)
    return None


def _first_open_gate(s: Situation) -> Decision:
    if s.history.final:
        step = definition("merge").decide(s)
        return step or (definition("release").decide(s) if "release" in s.gates else None)
    if "g2" in s.gates and (unapproved := approvals.zones(s)):
        return unapproved
    in_step_with_branch = False
    for gate in s.gates:
        if gate in ("tests", "build") and not in_step_with_branch:
            if step := branch.upkeep(s, gate) or scenarios.upkeep(s, gate):
                return step
            in_step_with_branch = True
        if step := definition(gate).decide(s):
            return step
    return None
