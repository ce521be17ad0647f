"""The gates that run checks: g2 and g3."""

from gddc.model.base import digest
from gddc.model.node import Check
from gddc.model.plan import Gate
from gddc.state.events import Checked, Parked
from gddc.state.gates.repair import evidence_of, repair
from gddc.state.situation import Situation
from gddc.state.steps import CheckScope, Decision, Record, RunCheck


def g2(s: Situation) -> Decision:
    if s.node.each_variant():
        return None
    key = scope_key(s)
    if key not in s.history.checks:
        return CheckScope("g2", key)
    return _judge(s, s.history.checks[key]) or _commands(s, "g2")


def g3(s: Situation) -> Decision:
    return _commands(s, "g3")


def commands_of(s: Situation) -> dict[Gate, tuple[Check, ...]]:
    return {"g2": (*s.recipe.g2, *s.node.checks), "g3": s.recipe.g3 if "g3" in s.gates else ()}


def scope_key(s: Situation) -> str:
    wanted = (s.node.kind, s.node.repo_artifacts, s.node.receipt_artifacts)
    return digest(s.head, s.plan.scope(s.node), wanted, sorted(s.history.artifacts))


def check_key(gate: Gate, check: Check, tree: str) -> str:
    return digest(check.command, tree, sees_hidden(gate, check))


def sees_hidden(gate: Gate, check: Check) -> bool:
    return gate == "g3" and check.name.startswith("acceptance")


def _commands(s: Situation, gate: Gate) -> Decision:
    for check in commands_of(s)[gate]:
        key = check_key(gate, check, s.head.landing)
        if key not in s.history.checks:
            return RunCheck(gate, check, key)
        if step := _judge(s, s.history.checks[key]):
            return step
    return None


def _judge(s: Situation, result: Checked) -> Decision:
    if result.ok:
        return None
    if result.timed_out:
        return Record(
            Parked(result.gate, f"the check `{result.name}` ran out of time", result.output)
        )
    return repair(s, evidence_of(result), result.output)
