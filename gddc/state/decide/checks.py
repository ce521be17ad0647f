"""The commands that judge a node's work, and what follows from their results."""

from msgspec.structs import replace

from gddc.model.base import digest
from gddc.model.node import Check
from gddc.model.plan import Gate
from gddc.state.decide import idle_builders
from gddc.state.decide.blame import is_the_works_fault
from gddc.state.decide.builders.choice import repair
from gddc.state.decide.facts import Facts
from gddc.state.decide.gate import definition
from gddc.state.decide.rounds import evidence_of
from gddc.state.decide.steps import Decision, Record, RunCheck, TryOnBase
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
    """Runs the gate's checks in order, and has the first red one mended if the work is at fault."""
    for check in _checks_at(facts, gate):
        key = check_key(gate, check, facts.head.landing)
        if (result := facts.history.checks.results.get(key)) is None:
            return RunCheck(gate, check, key)
        if not (result.ok or result.timed_out or is_the_works_fault(facts, check, result)):
            return TryOnBase(gate, check, key)
        if step := judge(facts, result):
            return step
    return None


def judge(facts: Facts, result: Checked) -> Decision:
    if result.ok:
        return None
    if result.timed_out:
        reason = f"the check `{result.name}` ran out of time"
        return Record(Parked(result.gate, reason, result.output, command=result.command))
    if idle_builders.has_never_built(facts):
        return idle_builders.with_red_work(facts, result)
    step = repair(facts, evidence_of(result), result.output)
    if isinstance(step, Record) and isinstance(step.event, Parked):
        return Record(replace(step.event, command=result.command))
    return step


def is_mended(facts: Facts, parked: Parked) -> bool:
    """Whether it was parked on a command that the rules no longer have."""
    commands = {facts.rules.worktree.setup, *(check.command for _, check in checks_of(facts))}
    return bool(parked.command) and parked.command not in commands
