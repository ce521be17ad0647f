"""build: the Builder has made its first round, or a person has handed the work in."""

from gddc.state.decide.facts import Situation
from gddc.state.decide.gate import Definition
from gddc.state.decide.repair import first_round, rounds_allowed
from gddc.state.decide.steps import BuildVariants, Decision, Record, Stop, wait
from gddc.state.ledger.events import Parked


def _decide(s: Situation) -> Decision:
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
    return first_round(s, "build", None, history.tries["g2"], rounds_allowed(s))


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


GATE = Definition(lambda case: True, _decide, for_spikes=True)
