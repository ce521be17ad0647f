"""What a node waits for while a person's approval is missing."""

from gddc.model.plan import Gate
from gddc.state.decide.facts import Facts
from gddc.state.decide.steps import Stop, wait
from gddc.state.ledger.events import Answered


def zones(facts: Facts) -> Stop | None:
    if not facts.recipe.zones:
        return None
    return unless_approved("zones", facts.zones, "the red zones", "gddc gate zones ok")


def unless_approved(gate: Gate, answer: Answered | None, what: str, command: str) -> Stop | None:
    if answer is None:
        return wait(gate, f"a person must approve {what}", command)
    if not is_accepted(answer):
        note = f": {answer.note}" if answer.note else ""
        return wait(gate, f"{answer.by} asked for changes to {what}{note}", command)
    return None


def is_accepted(answer: Answered | None) -> bool:
    return answer is not None and answer.answer == "accept"
