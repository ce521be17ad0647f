"""The one pure function that says what comes next for a train."""

from collections.abc import Iterator, Sequence

from gddc.model.text import some
from gddc.state.decide.train.assembly import Candidate, Train, is_settled
from gddc.state.decide.train.misfits import for_misfits, waiting_for
from gddc.state.decide.train.orders import Land, Order, Unstack, Verify, Write
from gddc.state.decide.train.riders import Rider
from gddc.state.ledger import events as ev


def next_orders(train: Train) -> list[Order]:
    """All that can be done now, the most urgent first."""
    orders: list[Order] = [*_landing(train), *for_misfits(train), *_checks(train), *_rows(train)]
    orders += (order for rider in train.riders.values() for order in _proposal(train, rider))
    return [order for order in orders if not _is_known(train, order)]


def _is_known(train: Train, order: Order) -> bool:
    return isinstance(order, Write) and order.row == train.riders[order.key].held


def _landing(train: Train) -> list[Land]:
    return [Land(c.key, c.under) for c in train.candidates[: min(train.accepted, train.settled, 1)]]


def _checks(train: Train) -> Iterator[Verify]:
    """A stale candidate is checked only to tell whether the next is the first red one."""
    candidates = train.candidates
    for at, candidate in enumerate(candidates):
        if candidate.red:  # nothing behind it will count
            return
        is_before_a_red = at + 1 < len(candidates) and candidates[at + 1].red
        is_new = candidate.rider.standing == "joining" and not is_settled(train, candidate)
        is_due = at < train.accepted or is_new or is_before_a_red or _is_in_doubt(candidate.rider)
        if is_due and not candidate.is_green:
            yield Verify.of(candidate)


def _is_in_doubt(rider: Rider) -> bool:
    """It is red without nodes that it was not built on, so the cause may well be main."""
    held = rider.held
    return bool(held and held.red_on and rider.built_on.isdisjoint(held.needs))


def _rows(train: Train) -> Iterator[Write]:
    for at, candidate in enumerate(train.candidates):
        rider = candidate.rider
        if not set(candidate.both_added).issubset(rider.both_added):
            yield Write(rider.key, ev.BothAdded(candidate.both_added))
        elif (alone := train.passed_over.get(rider.key)) and at > train.accepted:
            yield Write(rider.key, _needing(train, alone, train.candidates[train.accepted : at]))
        elif at < train.settled and (
            rider.standing == "joining" or (rider.standing == "waiting" and rider.held)
        ):
            yield Write(rider.key, ev.Cleared(rider.receipt))
    for rider in (each for each in train.stranded if each.standing == "joining"):
        lacking = tuple(sorted(rider.dependencies - train.places.keys()))
        yield Write(rider.key, ev.Held(f"waits for {some(lacking)}", lacking))


def _needing(train: Train, alone: Candidate, ahead: Sequence[Candidate]) -> ev.Held:
    """Names those that it cannot do without, as closely as is known with no more checks."""
    keys = tuple(each.key for each in ahead)
    built_on = tuple(key for key in keys if key in alone.rider.built_on)
    needs = (train.touching(alone.conflicts, ahead) if alone.conflicts else ()) or built_on or keys
    return waiting_for(train, alone, needs)


def _proposal(train: Train, rider: Rider) -> Iterator[Order]:
    """A pull request is opened once the work applies to main alone, and is green there."""
    if rider.standing != "unproposed" or rider.dependencies or rider.key not in train.places:
        return
    alone, at = train.main.candidate(rider, train.main.tree), train.places[rider.key]
    if alone.is_green:
        yield Unstack(rider.key)
    elif not (alone.conflicts or alone.red):
        yield Verify.of(alone)
    elif at:
        yield Write(rider.key, _needing(train, alone, train.candidates[:at]))
