"""Prices a call, and keeps the day's budget across nodes that run side by side."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from msgspec.structs import replace

from gddc.host.locks import LockKind
from gddc.model.errors import NotYetError
from gddc.model.result import Result
from gddc.model.rules import Rules
from gddc.runtime.turn import Turn
from gddc.state.decide.history import History
from gddc.state.ledger.events import CallEnded, CallStarted
from gddc.state.ledger.schema import timestamp


def priced(result: Result, rules: Rules, *models: str) -> Result:
    """The result with a cost, if the rules have a price for one of these names of its model."""
    price = next((rules.prices[name] for name in models if name in rules.prices), None)
    tokens = result.tokens
    if result.cost_usd is not None or price is None or tokens is None:
        return result
    cached = price.input if price.cached is None else price.cached
    cost = tokens.input * price.input + tokens.cached * cached + tokens.output * price.output
    return replace(result, cost_usd=cost / 1e6)


def room(turn: Turn, history: History) -> float | None:
    """What the next call may spend, for a program that can stop itself."""
    limits = turn.rules.limits
    spent = history.calls.cost(limits.unknown_call_usd)
    left = [limits.node_usd - spent] if limits.node_usd else []
    left += [limits.day_usd - _spent_today(turn)] if limits.day_usd else []
    return round(max(min(left), 0.01), 2) if left else None


@contextmanager
def room_for_a_call(turn: Turn) -> Iterator[None]:
    """Enforces the day's budget. Record the call inside, so that the next node to ask counts it."""
    day_usd = turn.rules.limits.day_usd
    with turn.wait_for(LockKind.BUDGET):
        if day_usd and (spent := _spent_today(turn)) >= day_usd - 1e-9:
            raise NotYetError(
                f"today's calls count for {spent:.2f} USD of a budget of {day_usd:.2f} USD. "
                "Wait for tomorrow, or raise [limits] day_usd."
            )
        yield


def _spent_today(turn: Turn) -> float:
    midnight = datetime.now().replace(hour=0, minute=0, second=0, microsecond=0)
    since = timestamp(midnight)
    started = turn.ledger.of_kind(CallStarted, since=since)
    costs: dict[tuple[str, str], float | None] = {(name, call.job): None for name, call in started}
    for name, ended in turn.ledger.of_kind(CallEnded, since=since):
        costs[name, ended.job] = 0 if ended.how == "unstarted" else ended.result.cost_usd
    unknown = turn.rules.limits.unknown_call_usd
    return sum(unknown if cost is None else cost for cost in costs.values())
