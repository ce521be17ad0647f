"""Prices a call, and keeps the day's budget across nodes that run side by side."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from msgspec.structs import replace

from gddc.model.errors import GddcError
from gddc.model.result import Result
from gddc.model.rules import Rules
from gddc.runtime.turn import Turn
from gddc.state.events import CallEnded, CallStarted


def priced(result: Result, rules: Rules, model: str) -> Result:
    price, tokens = rules.prices.get(model), result.tokens
    if result.cost_usd is not None or price is None or tokens is None:
        return result
    cached = price.input if price.cached is None else price.cached
    cost = tokens.input * price.input + tokens.cached * cached + tokens.output * price.output
    return replace(result, cost_usd=cost / 1e6)


@contextmanager
def room_for_a_call(turn: Turn) -> Iterator[None]:
    """Record the call inside, so that the next node to ask counts it."""
    limits = turn.rules.limits
    if limits.day_usd is None:
        yield
        return
    with turn.wait_for("root", "budget"):
        midnight = datetime.now().replace(hour=0, minute=0, second=0, microsecond=0)
        since = midnight.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S")
        started = turn.ledger.of_kind(CallStarted, since=since)
        costs: dict[tuple[str, str], float | None] = {
            (name, call.job): None for name, call in started
        }
        for name, ended in turn.ledger.of_kind(CallEnded, since=since):
            costs[name, ended.job] = 0 if ended.how == "unstarted" else ended.result.cost_usd
        spent = sum(limits.unknown_call_usd if cost is None else cost for cost in costs.values())
        if spent >= limits.day_usd - 1e-9:
            raise GddcError(
                f"today's calls count for {spent:.2f} USD of a budget of {limits.day_usd:.2f} USD. "
                "Wait for tomorrow, or raise [limits] day_usd."
            )
        yield
