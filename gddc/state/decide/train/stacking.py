"""Which work that has not landed goes into the base on which a node is built or mended."""

from gddc.state.decide.builders.choice import builder_of
from gddc.state.decide.facts import Facts
from gddc.state.decide.train.assembly import Train
from gddc.state.decide.train.boarding import needs_an_answer


def stack_for(train: Train, facts: Facts) -> list[str]:
    """Its open dependencies, and what it or they may need. In the order of the train."""
    left, dependencies = facts.history.seat.left, list(dict(facts.ahead_of))
    if facts.node.kind == "Spike" or not builder_of(facts).builds_ahead:
        return []
    wanted = {*dependencies, *facts.history.work.built_on, *(left.met if left else ())}
    if left:  # one that needs no answer must not come to need those that wait for theirs
        count = train.settled if needs_an_answer(facts) else min(train.settled, train.accepted)
        wanted.update(each.key for each in train.candidates[:count])
    for candidate in reversed(train.candidates):
        if candidate.key in wanted:
            wanted |= candidate.rider.built_on | candidate.rider.dependencies
    wanted.discard(facts.node.key)
    aboard = [each.key for each in train.candidates if each.key in wanted]
    return list(dict.fromkeys([*aboard, *dependencies]))


def being_retried(train: Train, facts: Facts) -> list[str]:
    """The nodes ahead of it that its work was built on, and whose own is about to change."""
    own = train.riders.get(facts.node.key)
    if own is None or not own.is_retried:
        return []
    others = (train.riders[key] for key in sorted(own.built_on & train.riders.keys()))
    return [
        each.key
        for each in others
        if each.place < own.place and (each.is_retried or each.mended_for)
    ]
