"""A node's state in a person's terms, with what is happening to it right now."""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from gddc.host.layout import Layout
from gddc.host.locks import LockKind
from gddc.state.decide import steps
from gddc.state.decide.facts import Progress
from gddc.state.decide.steps import Merge
from gddc.state.decide.stops import RUN_AGAIN, Stop, after_waiting, held_in_the_train
from gddc.state.query.work_repo import WorkRepo

_LOCKS_OF_A_RUN = (LockKind.NODE, LockKind.JOB)


def condition(layout: Layout, progress: Progress) -> Stop:
    """Where the node stands for a reader, who sees a stop even if a step is next."""
    stop = _as_a_stop(layout, progress)
    asked = (text for unit in progress.units for text in unit.history.answers.questions)
    questions = () if progress.is_closed else tuple(dict.fromkeys(asked))
    return replace(stop, questions=questions) if questions else stop


def _as_a_stop(layout: Layout, progress: Progress) -> Stop:
    if progress.stop:
        return progress.stop
    gate, units = progress.step.gate, progress.active_units
    if progress.recorded and any(is_in_hand(layout, unit.node.subject) for unit in units):
        return Stop("running", gate, f"a run has it at {gate}")
    if waited := next(filter(None, (unit.history.waited for unit in units)), None):
        return after_waiting(waited)
    if (held := progress.history.seat.held) and isinstance(progress.step, steps.Ride):
        return held_in_the_train(held, gate)
    if progress.history.calls.running:
        reason = "the next run takes up its last call"
    elif isinstance(progress.step, Merge) and progress.facts.answer:
        reason = "accepted, and the next run merges it"
    elif isinstance(progress.step, steps.Ride):
        reason = "the next run checks it in the train"
    else:
        reason = f"{gate} is next"
    return Stop("next-run", gate, reason, RUN_AGAIN)


def is_in_hand(layout: Layout, subject: str) -> bool:
    return any(layout.locks.is_held(kind, subject) for kind in _LOCKS_OF_A_RUN)


def is_anything_in_hand(layout: Layout) -> bool:
    return any(map(layout.locks.is_any_held, _LOCKS_OF_A_RUN))


def subject_of_releases(work: WorkRepo) -> str:
    """What a repo's release steps are the jobs of."""
    return f"_releases/{work.lock_name}"


def stops_of(
    layout: Layout, all_progress: Iterable[Progress], troubles: Mapping[str, str]
) -> dict[str, Stop]:
    """Where a run has left each node. `troubles` are those that only the run knows of."""
    return {
        each.node.key: Stop("error", None, troubles[each.node.key])
        if each.node.key in troubles and not each.is_closed
        else condition(layout, each)
        for each in all_progress
    }
