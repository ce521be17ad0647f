"""What is checked once no agent is left at work: stale candidates, and the train as a whole."""

from gddc.model.node import Check
from gddc.model.plan import Gate
from gddc.state.decide.checks import check_key, sees_hidden
from gddc.state.decide.train.assembly import Train, verdict
from gddc.state.decide.train.orders import Order, Verify, Write
from gddc.state.decide.train.riders import Rider
from gddc.state.ledger import events as ev


def stale_checks(train: Train) -> list[Order]:
    return [Verify.of(each) for each in train.candidates if not (each.is_green or each.red)]


def last_checks(train: Train) -> list[Order]:
    """Runs each distinct command of the train on its last candidate, and blames a red one."""
    if not (train.candidates and (last := train.candidates[-1]).is_green):
        return []
    done, orders = set(map(_command, last.rider.checks)), list[Order]()
    for graph in dict.fromkeys(each.rider.graph for each in train.candidates):
        # They run under their own graph's setup and sandbox, in one checkout.
        owners = [each.rider for each in reversed(train.candidates) if each.rider.graph == graph]
        found: dict[tuple[str, bool], tuple[Rider, tuple[Gate, Check]]] = {}
        for owner in owners:
            for listed in owner.checks:
                if not listed[1].name.startswith("mutation"):  # which judges one node's own tests
                    found.setdefault(_command(listed), (owner, listed))
        checks = tuple(listed for _, listed in found.values())
        if done.issuperset(found):
            continue
        is_green, red = verdict(owners[0], checks, last.tree)
        if red:
            reds = (each for each in found.values() if check_key(*each[1], last.tree) == red.key)
            orders += _blame(train, *next(reds))
        elif not is_green:
            orders.append(Verify(owners[0].key, last, checks))
    return orders


def _command(listed: tuple[Gate, Check]) -> tuple[str, bool]:
    return listed[1].command, sees_hidden(*listed)


def _blame(train: Train, owner: Rider, listed: tuple[Gate, Check]) -> list[Order]:
    """Halves the stretch from the owner, where it is green, to the end, where it is red."""
    checks = owner.checks[: owner.checks.index(listed) + 1]
    green, red = train.places[owner.key], len(train.candidates) - 1
    if green == red:
        return []
    if not train.candidates[green].is_green:
        return [Verify.of(train.candidates[green])]
    while red - green > 1:
        middle = train.candidates[at := (green + red) // 2]
        is_green, failure = verdict(owner, checks, middle.tree)
        if not (is_green or failure):
            return [Verify(owner.key, middle, checks)]
        green, red = (at, red) if is_green else (green, at)
    culprit, (gate, check) = train.candidates[red].rider, listed
    owed = Check(f"{check.name} of {owner.key}", check.command)
    if culprit.is_mendable:
        return [Write(culprit.key, ev.LeftTrain(gate, (owner.key,), owed=owed))]
    note = ev.Noted("needs", f"with this work, `{owed.name}` is red", "gddc")
    return [] if note in culprit.notes else [Write(culprit.key, note)]
