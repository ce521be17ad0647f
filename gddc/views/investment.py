"""What has been put into a node so far."""

from gddc.model.text import plural
from gddc.state.decide.history import History
from gddc.state.ledger.storage import Ledger
from gddc.views.cost import cost_of


def investment(ledger: Ledger, key: str) -> str:
    """The rounds, cost and answers that an edit of the node would void. Empty if it has none."""
    history = History.of(ledger.events(key))
    numbers = range(1, 5) if history.length else ()
    units = [history, *(History.of(ledger.events(f"{key}.v{number}")) for number in numbers)]
    rounds = sum(unit.work.rounds for unit in units)
    cost = cost_of([call for unit in units for call in unit.calls.ended])
    current = {"plan": [history.opened.contract], "human-review": history.answers.receipts[-1:]}
    answers = [
        f"the {answer.answer} of {answer.by} at {gate}, which is void"
        for (gate, seen), answer in history.answers.given.items()
        if seen in current.get(gate, ())
    ]
    work = [plural(rounds, "round") + (f" ({cost})" if cost else "")] if rounds else []
    return "; ".join(work + answers)
