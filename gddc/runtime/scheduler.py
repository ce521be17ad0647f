"""Decides which nodes move, and when. It is the only caller of `advance`.

A node starts when it can move and there is room, the most urgent first, and goes as far as it can.
After that it moves again only on news: an answer, or a dependency that has moved, in this process
or in another. The run is over when nothing moves and no news is left.
"""

import heapq
import traceback
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Protocol

from gddc.model.errors import GddcError, explained
from gddc.model.plan import Gate, PlannedNode, dependents_among
from gddc.runtime.advance import advance
from gddc.runtime.run import Goals, Run
from gddc.state.decide.facts import Progress
from gddc.state.decide.steps import BuildVariants
from gddc.state.ledger import events as ev
from gddc.state.query.progress import ProgressReader

_POLL_SECONDS = 0.1
_NEWS_FOR_THE_NODE = (ev.Answered, ev.Relaunched, ev.Submitted, ev.LeftMain)
_NEWS_FOR_DEPENDENTS = (ev.Closed, ev.ReceiptIssued)


class Watcher(Protocol):
    """Is told of each gate, from the thread that moves its node."""

    def begin(self, node: PlannedNode, gate: Gate) -> bool:
        """Says that the gate is next. It gives False if that is known to have passed."""

    def end(self, node: PlannedNode, gate: Gate) -> None:
        """The gate has passed."""


class Scheduler:
    def __init__(self, run: Run, goals: Goals, watcher: Watcher, size: int, goes_on: bool) -> None:
        """At most `size` move at once. Unless it `goes_on`, none starts after one has stopped."""
        self._run, self._goals, self._watcher = run, goals, watcher
        self._size, self._goes_on = size, goes_on
        self._nodes = run.project.plan.nodes
        self._place = {key: place for place, key in enumerate(goals)}
        self._dependents = dependents_among(self._nodes[key] for key in goals)
        self._due: set[str] = set()
        """The nodes that have had news."""
        self._ready: list[tuple[int, int, PlannedNode]] = []
        self._moving: dict[Future[Progress | None], PlannedNode] = {}
        self._busy: Counter[str] = Counter()
        """For each node, how many of its units are ready or moving."""
        self._tried_variants: set[str] = set()
        self._is_ending = False

    def run(self, movable: Iterable[PlannedNode], since: int) -> None:
        """Runs to the end. `movable` could move when the ledger's last row had the id `since`."""
        for node in movable:
            self._queue(node)
        with ThreadPoolExecutor(self._size) as pool:
            while True:
                if not (self._is_ending or self._run.jobs.stop.is_set()):
                    since = self._take_in_news(since)
                    while self._ready and len(self._moving) < self._size:
                        unit = heapq.heappop(self._ready)[2]
                        self._moving[pool.submit(self._move, unit)] = unit
                if not self._moving:
                    return
                for ended in wait(self._moving, _POLL_SECONDS, FIRST_COMPLETED).done:
                    self._take_result(self._moving.pop(ended), ended)

    def _queue(self, unit: PlannedNode) -> None:
        self._busy[unit.key] += 1
        heapq.heappush(self._ready, (self._place[unit.key], unit.variant, unit))

    def _move(self, unit: PlannedNode) -> Progress | None:
        """Gives where the unit stopped, if that is known and is short of its goal."""
        if unit.variant:
            return advance(self._run, unit, "g2")
        for gate in self._goals[unit.key]:
            if self._watcher.begin(unit, gate):
                progress = advance(self._run, unit, gate)
                if not (progress and progress.has_passed(gate)):
                    if not (self._goes_on or _awaits_variants(progress)):
                        self._is_ending = True
                    return progress
                self._watcher.end(unit, gate)
        return None

    def _take_result(self, unit: PlannedNode, ended: Future[Progress | None]) -> None:
        key = unit.key
        self._busy[key] -= 1
        self._due.update([key] if unit.variant else self._dependents[key])
        if error := ended.exception():
            self._run.troubles[key] = "".join(traceback.format_exception(error))
        elif _awaits_variants(progress := ended.result()) and key not in self._tried_variants:
            assert progress
            self._tried_variants.add(key)
            for variant in progress.active_units[1:]:
                self._queue(variant.node)

    def _take_in_news(self, since: int) -> int:
        ledger = self._run.project.ledger
        try:
            news = ledger.between(since, since := ledger.last_id())
            own = {subject for subject, kind in news if kind in _NEWS_FOR_THE_NODE}
            self._tried_variants -= own
            self._due.update(self._place if ev.ROOT in own else own & self._place.keys())
            for subject in (subject for subject, kind in news if kind in _NEWS_FOR_DEPENDENTS):
                self._due.update(self._dependents[subject])
            self._queue_what_can_move()
        except (GddcError, OSError) as error:
            self._run.say("doit", f"news will wait for the next run: {explained(error)}")
            self._is_ending = True
        return since

    def _queue_what_can_move(self) -> None:
        reader, seen = ProgressReader(self._run.project), set[str]()
        while due := {key for key in self._due if not self._busy[key]}:
            self._due -= due
            for key in sorted(due - seen, key=self._place.__getitem__):
                progress = reader.of(node := self._nodes[key])
                if progress.can_move and self._goals[key]:
                    if key not in self._tried_variants:  # whose troubles are kept under its key
                        self._run.troubles.pop(key, None)
                    self._queue(node)
                elif node.type == "constraint" or progress.facts.ahead_of:
                    self._due.update(self._dependents[key])  # the news passes through, with no row
            seen |= due


def _awaits_variants(progress: Progress | None) -> bool:
    return progress is not None and isinstance(progress.step, BuildVariants)
