"""A Spike's variants. Each is built like a node, and the owner picks one."""

from gddc.model.errors import GddcError, UsageError
from gddc.state.decide.builders.base import Builder, Setback
from gddc.state.decide.facts import Facts
from gddc.state.decide.steps import BuildVariants, Call, Decision, Record
from gddc.state.ledger import events as ev


class Variants(Builder):
    def has_a_branch(self, facts: Facts) -> bool:
        return False

    def build(self, facts: Facts) -> Decision:
        if any(variant.can_move for variant in facts.variants):
            return BuildVariants("build")
        stops = [variant.stop for variant in facts.variants if variant.stop]
        if waiting := [stop for stop in stops if stop.state == "waiting"]:
            return waiting[0]
        if _passed(facts):
            return None
        reasons = (f"Variant {number}: {stop.reason}" for number, stop in enumerate(stops, 1))
        return Record(ev.Parked("build", "no variant passed its gate", "\n".join(reasons)))

    def mend(self, facts: Facts, setback: Setback, by_an_agent: Call | Record) -> Decision:
        return Record(ev.Parked(setback.gate, setback.reason, setback.detail))

    def offered_variant(self, facts: Facts) -> int:
        return _passed(facts)[0]

    def passes_on(self, facts: Facts, answer: ev.Answered, starts_over: bool) -> list[str]:
        key, picked, is_retry = facts.node.key, answer.variant, answer.is_retry
        if answer.answer == "block":
            return []
        choices = range(1, len(facts.variants) + 1) if is_retry else _passed(facts)
        if not picked and not starts_over:
            listed = "|".join(map(str, choices))
            raise UsageError(
                f"pick a variant: gddc review {key} {answer.answer} --variant {listed}"
            )
        if picked and picked not in choices:
            raise GddcError(f"variant {picked} did not pass its gate, so it cannot be picked")
        units = (variant.node for variant in facts.variants)
        return [unit.subject for unit in units if is_retry and picked in (0, unit.variant)]


def _passed(facts: Facts) -> list[int]:
    return [variant.node.variant for variant in facts.variants if variant.is_closed]
