"""build: the Builder has made its first round, or a person has handed the work in."""

from gddc.state.decide.facts import Facts
from gddc.state.decide.gate import Definition
from gddc.state.decide.repair import first_round, rounds_allowed
from gddc.state.decide.steps import BuildVariants, Decision, Record, Stop, wait
from gddc.state.ledger.events import Parked


def _decide(facts: Facts) -> Decision:
    history = facts.history
    if facts.node.each_variant():
        return _variants(facts)
    if history.attempt.has_built(facts.node.contract):
        return None
    if facts.recipe.staff.by_person:
        asked = (
            f" again ({history.answers.requests[-1]})"
            if history.attempt.owes_round and history.answers.requests
            else ""
        )
        return wait(
            "build",
            f"a person must do it and hand it in{asked}",
            f'gddc submit {facts.node.key} --note "..."',
        )
    return first_round(facts, "build", None, history.attempt.tries("g2"), rounds_allowed(facts))


def _variants(facts: Facts) -> Decision:
    if any(variant.can_move for variant in facts.variants):
        return BuildVariants("build")
    for variant in facts.variants:
        if isinstance(variant.step, Stop) and variant.step.state == "waiting":
            return variant.step
    if any(variant.is_closed for variant in facts.variants):
        return None
    reasons = (
        f"Variant {v.node.variant}: {v.step.reason}"
        for v in facts.variants
        if isinstance(v.step, Stop)
    )
    return Record(Parked("build", "no variant passed its gate", "\n".join(reasons)))


GATE = Definition(lambda case: True, _decide, for_spikes=True)
