"""What some calls have cost. An unknown cost is never shown as 0."""

from collections.abc import Sequence

from gddc.model.text import plural
from gddc.state.ledger.events import CallEnded


def cost_of(calls: Sequence[CallEnded]) -> str:
    known = [call.result.cost_usd for call in calls if call.result.cost_usd is not None]
    if not calls or len(known) == len(calls):
        return f"{sum(known):.2f} USD" if calls else ""
    unknown = f"{plural(len(calls) - len(known), 'call')} of unknown cost"
    return f"{sum(known):.2f} USD and {unknown}" if known else unknown
