"""The gates at which work is first made: tests and build."""

from gddc.model.plan import Gate, Role
from gddc.model.text import plural
from gddc.state.events import Parked
from gddc.state.gates.repair import call, evidence_of, rounds_allowed
from gddc.state.situation import Situation
from gddc.state.steps import BuildVariants, Decision, Evidence, Record, Stop, wait


def tests(s: Situation) -> Decision:
    if s.builds_remotely:
        return None
    tries, allowed = s.history.tries["tests"], s.rules.limits.builder_retries
    if s.history.tested_for != s.node.contract:
        return _round(s, "tests", "builder-test", tries, allowed)
    # Build mode may need the same files, so test mode takes back its own trespasses first.
    objections = "\n".join(b.objection for b in s.head.breaches if b.role == "builder-test")
    if not objections:
        return None
    if tries < allowed:
        return call(s, "tests", "builder-test", Evidence("tests", "scope", output=objections))
    return Record(Parked("tests", "test mode keeps changing files that it may not", objections))


def build(s: Situation) -> Decision:
    history = s.history
    if s.node.each_variant():
        return _variants(s)
    if history.built_for == s.node.contract and not history.owes_round:
        return None
    if s.recipe.staff.by_person:
        asked = (
            f" again ({history.requests[-1]})" if history.owes_round and history.requests else ""
        )
        return wait(
            "build",
            f"a person must do it and hand it in{asked}",
            f'gddc submit {s.node.key} --note "..."',
        )
    return _round(s, "build", None, history.tries["g2"], rounds_allowed(s))


def _round(s: Situation, gate: Gate, role: Role | None, tries: int, allowed: int) -> Decision:
    """Only a Builder that exits with an error needs more than one try here."""
    history = s.history
    last = history.calls[-1] if history.calls else None
    evidence = evidence_of(history.last_red) if history.replan and history.last_red else None
    if tries and last and last.role.startswith("builder") and last.how == "exited" and last.code:
        evidence = Evidence(gate, f"the last round exited with {last.code}", output=last.tail)
    if tries < allowed:
        return call(s, gate, role, evidence)
    reason = f"the Builder exited with an error in {plural(tries, 'round')}"
    return Record(Parked(gate, reason, last.tail if last else ""))


def _variants(s: Situation) -> Decision:
    if any(variant.can_move for variant in s.variants):
        return BuildVariants("build")
    for variant in s.variants:
        if isinstance(variant.step, Stop) and variant.step.state == "waiting":
            return variant.step
    if any(variant.is_closed for variant in s.variants):
        return None
    reasons = (
        f"Variant {v.node.variant}: {v.step.reason}" for v in s.variants if isinstance(v.step, Stop)
    )
    return Record(Parked("build", "no variant passed its gate", "\n".join(reasons)))
