"""Makes the base of a node that is built ahead, or is mended on top of the train."""

from gddc.model.errors import NotYetError
from gddc.model.text import some
from gddc.runtime.turn import Turn
from gddc.state.decide.facts import Facts
from gddc.state.decide.train.stacking import being_retried, stack_for
from gddc.state.ledger import events as ev
from gddc.state.query.round_commits import stack_message


def base_on(turn: Turn, facts: Facts, main: str) -> tuple[str, list[str]]:
    """Main as it would be if the nodes that this one needs had landed. And those nodes."""
    history, trains = facts.history, turn.run.trains
    if not (facts.ahead_of or history.work.built_on or history.seat.left):
        return main, []
    train = trains.assembled(turn.work)
    if earlier := being_retried(train, facts):
        raise NotYetError(f"it was built on {some(earlier)}, and waits for the new work there.")
    tree, keys = turn.repo.tree_of(main), stack_for(train, facts)
    for key in list(keys):
        applied = trains.applier.candidate(trains.facts_of(key), tree)
        if not applied.conflicts:
            tree = applied.tree
        elif key not in dict(facts.ahead_of):
            keys.remove(key)
        else:
            raise NotYetError(
                f"it cannot be built ahead: {key} conflicts with {turn.work.main} or with another "
                f"dependency in {some(applied.conflicts)}. It goes on once that is mended."
            )
    if not keys:
        return main, []
    base = turn.repo.commit(tree, [main], stack_message(facts.node))
    others = tuple(key for key in keys if key not in dict(facts.ahead_of))
    turn.record(ev.Stacked(base, facts.stacked_commits, others))
    return base, keys
