"""What a run says of the rows that a train writes."""

from gddc.model.node import Check
from gddc.model.text import some
from gddc.state.ledger import events as ev


def announcement(row: ev.Event) -> str:
    match row:
        case ev.LeftTrain(owed=Check() as owed):
            return f"leaves the train: with it, `{owed.name}` is red"
        case ev.LeftTrain():
            trouble = f"conflicts in {some(row.files)}" if row.files else "is the first red one"
            return f"leaves the train: it {trouble}"
        case ev.BothAdded():
            return f"it and another change both add to {some(row.files)}, and both are kept"
        case ev.Held() | ev.Parked():
            return row.reason
    return ""
