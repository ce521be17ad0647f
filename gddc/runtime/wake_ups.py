"""Knows which of a run's nodes have had news, and so may be able to move again."""

from collections.abc import Iterator, Mapping
from functools import partial

from gddc.model.plan import PlannedNode, dependents_among
from gddc.runtime.run import Goals, Run
from gddc.state.decide.facts import Progress
from gddc.state.ledger import events as ev
from gddc.state.query.progress import ProgressReader, progress_of

_BY_A_PERSON = (ev.Answered, ev.Relaunched, ev.Submitted, ev.LeftMain)
_BY_THE_TRAIN = (ev.Cleared, ev.LeftTrain, ev.Held)
_FOR_DEPENDENTS = (ev.Closed, ev.ReceiptIssued, ev.Cleared)
_FOR_STACKS = (*_FOR_DEPENDENTS, ev.Joined, ev.Parked, ev.Answered)
_FEW = 8
"""So many nodes are quicker read one by one, than with all the branches and rows at once."""


class WakeUps:
    def __init__(self, run: Run, goals: Goals) -> None:
        self._run, self._project, self._goals = run, run.project, goals
        self._dependents = dependents_among(run.project.plan.nodes[key] for key in goals)
        self.since = 0
        """The id of the last row that it has read."""
        self.due: set[str] = set()
        self._awaiting_a_stack: set[str] = set()
        self._awaiting_main: set[str] = set()
        self._has_worked_since = False

    def note_stop(self, unit: PlannedNode, progress: Progress | None) -> None:
        self.due.update([unit.key] if unit.variant else self._dependents[unit.key])
        if progress and (waited := progress.history.waited) and waited.on_main:
            self._awaiting_main.add(unit.key)
        if progress and progress.cause == "its-turn" and progress.history.work.built_on:
            self._awaiting_a_stack.add(unit.key)

    def read_news(self) -> set[str]:
        """Gives the nodes about which a person has done something."""
        ledger, since = self._project.ledger, self.since
        self.since = ledger.last_id()
        news = ledger.between(since, self.since)
        kinds, answered = {kind for _, kind in news}, {key for key, k in news if k in _BY_A_PERSON}
        own = answered | {key for key, kind in news if kind in _BY_THE_TRAIN}
        self.due.update(self._goals if ev.ROOT in own else own & self._goals.keys())
        for key in (key for key, kind in news if kind in _FOR_DEPENDENTS):
            self.due.update(self._dependents[key])
        if kinds.intersection(_FOR_STACKS):
            self.due.update(self._awaiting_a_stack)
            self._awaiting_a_stack.clear()
        self._has_worked_since |= bool(self._awaiting_main) and ev.CallEnded in kinds
        if kinds & {ev.Landed, ev.Reverted}:
            self._try_main_again()
        return answered

    def has_a_last_try(self) -> bool:
        """Wakes what waits for a red base, which may have recovered while agents worked on."""
        if is_worth_it := bool(self._awaiting_main) and self._has_worked_since:
            self._try_main_again()
        return is_worth_it

    def _try_main_again(self) -> None:
        self._run.red_bases.clear()
        self.due.update(self._awaiting_main)
        self._awaiting_main.clear()
        self._has_worked_since = False

    def movable(self, busy: Mapping[str, int]) -> Iterator[Progress]:
        """Those that are due and can move. A busy one stays due."""
        seen, shared = set[str](), ProgressReader(self._project)
        while due := {key for key in self.due if not busy[key]}:
            self.due -= due
            read = shared.of if len(due) > _FEW else partial(progress_of, self._project)
            for key in due - seen:
                progress = read(self._project.plan.nodes[key])
                if progress.can_move and self._goals[key]:
                    yield progress
                elif progress.node.type == "constraint" or _may_be_built_on(progress):
                    self.due.update(self._dependents[key])  # the news passes through, with no row
            seen |= due


def _may_be_built_on(progress: Progress) -> bool:
    return progress.history.seat.has_place and progress.facts.rules.review.build_ahead > 0
