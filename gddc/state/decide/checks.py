"""The commands that judge a node's work, and what follows from their results."""

from gddc.model.base import digest
from gddc.model.node import Check
from gddc.model.plan import Gate
from gddc.state.decide.builders.choice import repair
from gddc.state.decide.facts import Facts
from gddc.state.decide.gate import definition
from gddc.state.decide.rounds import evidence_of
from gddc.state.decide.steps import Decision, Record, RunCheck
from gddc.state.ledger.events import Checked, Parked


def checks_of(facts: Facts) -> list[tuple[Gate, Check]]:
    return [(gate, check) for gate in facts.gates for check in _checks_at(facts, gate)]


def _checks_at(facts: Facts, gate: Gate) -> tuple[Check, ...]:
    listing, left = definition(gate).checks, facts.history.seat.left
    owed = (left.owed,) if left and left.owed and left.gate == gate else ()
    return (*listing(facts), *owed) if listing else ()


def check_key(gate: Gate, check: Check, tree: str) -> str:
    return digest(check.command, tree, sees_hidden(gate, check))


def sees_hidden(gate: Gate, check: Check) -> bool:
    return gate == "g3" and check.name.startswith("acceptance")


def until_green(facts: Facts, gate: Gate) -> Decision:
    """Runs the gate's checks in order, and has the first red one repaired."""
    for check in _checks_at(facts, gate):
        key = check_key(gate, check, facts.head.landing)
        if key not in facts.history.checks.results:
            return RunCheck(gate, check, key)
        if step := judge(facts, facts.history.checks.results[key]):
            return step
    return None


def judge(facts: Facts, result: Checked) -> Decision:
    if result.ok:
        return None
    if result.timed_out:
        reason = f"the check `{result.name}` ran out of time"
        return Record(Parked(result.gate, reason, result.output))
    return repair(facts, evidence_of(result), result.output)
