"""What a node waits for while a person's approval is missing."""

from gddc.model.plan import Gate
from gddc.state.decide.facts import Facts
from gddc.state.decide.stops import Remedy, Stop
from gddc.state.ledger.events import Answered


def zones(facts: Facts) -> Stop | None:
    if not facts.recipe.zones:
        return None
    return unless_approved("zones", facts.zones, "the red zones", Remedy("gate", word="zones"))


def unless_approved(gate: Gate, answer: Answered | None, what: str, remedy: Remedy) -> Stop | None:
    if answer is None:
        return Stop("approval", gate, f"a person must approve {what}", remedy)
    if not is_accepted(answer):
        note = f": {answer.note}" if answer.note else ""
        return Stop("approval", gate, f"{answer.by} asked for changes to {what}{note}", remedy)
    return None


def is_accepted(answer: Answered | None) -> bool:
    return answer is not None and answer.answer == "accept"
