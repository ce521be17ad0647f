"""One line for each round of a node's work."""

import msgspec

from gddc.model.plan import is_builder
from gddc.model.text import shortened
from gddc.state.decide.history import History
from gddc.state.ledger import events as ev
from gddc.views.cost import cost_of


class RoundLine(msgspec.Struct, frozen=True):
    number: int
    by: str
    task: str
    summary: str
    cost: str


def rounds_of(history: History) -> list[RoundLine]:
    calls = (call for call in history.calls.ended if is_builder(call.role))
    lines = [_of_call(call) for call in calls if call.how != "unavailable"]
    lines += (RoundLine(n, "a person", "committed", "", "") for n in history.work.persons_rounds)
    return sorted(lines, key=lambda line: line.number)


def _of_call(call: ev.CallEnded) -> RoundLine:
    by_cause = {
        "owner's note": "answered your note",
        "Reviewer's finding": "answered the Reviewer",
        "conflict": "resolved a conflict",
    }
    task = by_cause.get(call.cause) or (f"repaired `{call.mends}`" if call.mends else "built")
    task = "wrote tests" if call.role == "builder-test" else task
    if call.changed_nothing:
        task = "changed nothing"
    elif call.how != "exited" or call.code:
        task += ", and was cut short"
    cost = "" if call.result.cost_usd is None else cost_of([call])
    return RoundLine(call.round + 1, call.executor, task, shortened(call.result.summary, 200), cost)
