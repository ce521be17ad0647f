"""Decides which nodes move, and when. It is the only caller of `advance` and `ride`.

A node starts when it can move and there is room, the most urgent first, and goes as far as it can.
After that it moves again only on news: an answer, a word from its train, or a dependency that has
moved, in this process or in another. The run is over when nothing moves and no news is left.
"""

import heapq
import traceback
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import product, starmap
from typing import Any, Protocol

from gddc.model.errors import GddcError, explained
from gddc.model.patterns import overlaps
from gddc.model.plan import Gate, PlannedNode
from gddc.runtime.advance import advance, ride
from gddc.runtime.run import Goals, Run
from gddc.runtime.train.conductor import Conductor, Ending, Ticket
from gddc.runtime.wake_ups import WakeUps
from gddc.state.decide import steps
from gddc.state.decide.facts import Progress
from gddc.state.decide.steps import BuildVariants
from gddc.state.decide.stops import Stop
from gddc.state.decide.train.boarding import TRAIN_GATES
from gddc.state.decide.train.orders import Verify
from gddc.state.decide.train.riders import is_in_flux

_POLL_SECONDS = 0.1
_MOST_THREADS = 1024


class Watcher(Protocol):
    """Is told of each gate, from the thread that moves its node."""

    def begin(self, node: PlannedNode, gate: Gate) -> bool:
        """Says that the gate is next. It gives False if that is known to have passed."""

    def end(self, node: PlannedNode, gate: Gate) -> None:
        """The gate has passed."""


class _Lane:
    """Units that wait for one kind of room, and those that have it."""

    def __init__(self) -> None:
        self.ready: list[tuple[int, int, PlannedNode]] = []
        self.moving: dict[Future[Progress | None], PlannedNode] = {}


class Scheduler:
    def __init__(
        self, run: Run, goals: Goals, watcher: Watcher, *, size: int, goes_on: bool, is_whole: bool
    ) -> None:
        """At most `size` build at once. Unless it `goes_on`, none starts after one has stopped."""
        self._run, self._goals, self._watcher = run, goals, watcher
        self._size, self._goes_on = size, goes_on
        self._nodes = run.project.plan.nodes
        self._place = {key: place for place, key in enumerate(goals)}
        self._conductor = Conductor(run, goals, is_whole=is_whole)
        self._wake_ups = WakeUps(run, goals)
        self._building, self._finishing = _Lane(), _Lane()
        """What needs no agent never waits behind what does."""
        self._riding: dict[Future[Ending], Ticket] = {}
        self._ended: list[tuple[Ticket, Ending]] = []
        self._busy: Counter[str] = Counter()
        """For each node, how many of its units are ready or moving."""
        self._endings = 0
        self._tried_variants: set[str] = set()
        self._is_ending = False

    def run(self, movable: Iterable[Progress], since: int) -> int | None:
        """Runs to the end. `movable` could move when the ledger's last row had the id `since`.

        If it leaves nothing to do, it gives the id of the last row that it has seen.
        """
        for progress in movable:
            self._queue(progress)
        stop, self._wake_ups.since = self._run.jobs.stop, since
        with ThreadPoolExecutor(_MOST_THREADS) as pool:
            while True:
                if goes_on := not (self._is_ending or stop.is_set()):
                    self._start_what_is_due(pool)
                moving: list[Future[Any]] = [*self._building.moving, *self._finishing.moving]
                if moving := [*moving, *self._riding]:
                    has_news = goes_on and self._conductor.has_written
                    for ended in wait(
                        moving, 0 if has_news else _POLL_SECONDS, FIRST_COMPLETED
                    ).done:
                        self._take_result(ended)
                elif not goes_on or self._is_ending:
                    return None
                elif self._conductor.is_waiting:
                    stop.wait(_POLL_SECONDS)
                elif not (self._conductor.has_written or self._wake_ups.has_a_last_try()):
                    return self._wake_ups.since if self._conductor.is_at_rest else None

    def _start_what_is_due(self, pool: ThreadPoolExecutor) -> None:
        try:
            while self._ended:
                self._take_ending(*self._ended.pop())
            self._take_in_news()
            is_quiet = not any(self._busy.values())
            busy = self._busy.__getitem__
            for ticket in self._conductor.tickets(busy, self._endings, is_quiet=is_quiet):
                node = self._nodes[ticket.task.key]
                self._busy[node.key] += 1
                future = pool.submit(ride, self._run, node, ticket.task, ticket.rider.rows)
                self._riding[future] = ticket
        except (GddcError, OSError) as error:
            self._run.setbacks.append(f"news will wait for the next run: {explained(error)}")
            self._run.say("doit", self._run.setbacks[-1])
            self._is_ending = True
            return
        for lane in (self._finishing, self._building):
            while lane.ready and len(lane.moving) < self._size:
                if lane is self._building and self._is_worth_a_moment(lane.ready[0][2]):
                    break
                unit = heapq.heappop(lane.ready)[2]
                lane.moving[pool.submit(self._move, unit)] = unit

    def _is_worth_a_moment(self, unit: PlannedNode) -> bool:
        """Whether work in its files is just landing. To start on that saves a conflict."""
        landing = (self._nodes[key] for key in self._conductor.landing())
        return any(
            unit.unbounded
            or other.unbounded
            or any(starmap(overlaps, product(unit.patterns, other.patterns)))
            for other in landing
        )

    def _queue(self, progress: Progress) -> None:
        unit, lane = progress.node, self._building if _may_build(progress) else self._finishing
        self._busy[unit.key] += 1
        heapq.heappush(lane.ready, (self._place[unit.key], unit.variant, unit))

    def _move(self, unit: PlannedNode) -> Progress | None:
        """Gives where the unit stopped, if that is known and is short of its goal."""
        if unit.variant:
            return advance(self._run, unit, "g2")
        for gate in self._goals[unit.key]:
            if self._watcher.begin(unit, gate):
                progress = advance(self._run, unit, gate)
                if not (progress and progress.has_passed(gate)):
                    is_handed_on = progress and isinstance(
                        progress.step, BuildVariants | steps.Ride
                    )
                    if not (self._goes_on or is_handed_on):
                        self._is_ending = True
                    return progress
                self._watcher.end(unit, gate)
        return None

    def _take_result(self, ended: Future[Any]) -> None:
        ticket = self._riding.pop(ended, None)
        lane = self._building if ended in self._building.moving else self._finishing
        unit = self._nodes[ticket.task.key] if ticket else lane.moving.pop(ended)
        self._busy[unit.key] -= 1
        self._endings += 1
        if error := ended.exception():
            self._run.troubles[unit.key] = "".join(traceback.format_exception(error))
        if ticket:
            self._ended.append((ticket, "failed" if error else ended.result()))
        else:
            self._take_progress(unit, None if error else ended.result())

    def _take_ending(self, ticket: Ticket, ending: Ending) -> None:
        self._conductor.ended(ticket, ending)
        key = ticket.task.key
        if ending == "done" and key in self._goals and not isinstance(ticket.task, Verify):
            self._wake_ups.due.add(key)

    def _take_progress(self, unit: PlannedNode, progress: Progress | None) -> None:
        self._wake_ups.note_stop(unit, progress)
        awaits_variants = progress and isinstance(progress.step, BuildVariants)
        if progress and awaits_variants and unit.key not in self._tried_variants:
            self._tried_variants.add(unit.key)
            for variant in progress.active_units[1:]:
                self._queue(variant)

    def _take_in_news(self) -> None:
        answered = self._wake_ups.read_news()
        self._tried_variants -= answered
        self._conductor.try_again(answered)
        for progress in self._wake_ups.movable(self._busy):
            if progress.node.key not in self._tried_variants:  # whose troubles are under its key
                self._run.troubles.pop(progress.node.key, None)
            self._queue(progress)


def _may_build(progress: Progress) -> bool:
    step = progress.step
    if isinstance(step, steps.Call | steps.Adopt):
        return True
    is_late = step.gate in (*TRAIN_GATES, "release") or is_in_flux(progress)
    return not (is_late or isinstance(step, Stop))
