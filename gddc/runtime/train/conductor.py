"""Drives the trains of one run: writes the rows that they call for, and hands out their tasks."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Literal

from gddc.host.locks import LockKind
from gddc.model.base import Frozen
from gddc.runtime.merge import queue
from gddc.runtime.run import Goals, Run
from gddc.runtime.train.announcements import announcement
from gddc.state.decide.train.assembly import Train, verdict
from gddc.state.decide.train.next_orders import next_orders
from gddc.state.decide.train.orders import Land, Order, Task, Verify, Write
from gddc.state.decide.train.riders import Rider
from gddc.state.decide.train.sweep import last_checks, stale_checks
from gddc.state.ledger import events as ev
from gddc.state.ledger.storage import OvertakenError
from gddc.state.query.riders import swept_now
from gddc.state.query.work_repo import WorkRepo

Ending = Literal["done", "elsewhere", "failed"] | ev.Waited
"""How a task ended. `elsewhere`: another process has its node."""

Busy = Callable[[str], int]
"""Whether this run is moving a node, or is about to."""
_MOST_DEPARTURES = 3


class Ticket(Frozen, gc=True):
    """A task, with the train that called for it."""

    task: Task
    work: WorkRepo
    train: Train
    tip: str

    @property
    def rider(self) -> Rider:
        return self.train.riders[self.task.key]


class Conductor:
    def __init__(self, run: Run, goals: Goals, *, is_whole: bool) -> None:
        """A run `is_whole` if it was asked for whole graphs, and not for some nodes."""
        self._run, self._project, self._trains = run, run.project, run.trains
        self._trains.goals, self._is_whole = goals, is_whole
        self._planned: dict[str, object] = {}
        """What each train's tickets were planned from."""
        self._tickets: dict[str, list[Ticket]] = {}
        self._running: dict[str, Ticket] = {}
        self._elsewhere: set[str] = set()
        self._waits: dict[str, ev.Waited] = {}
        self._mains: dict[str, set[str]] = defaultdict(set)
        self._departures: Counter[tuple[str, str]] = Counter()
        self._is_unplanned = False
        self.is_waiting = False
        """Another process is in the way of something that this run must do."""
        self.has_written = False
        """It has just written rows, and has more to say once those are taken in."""

    def tickets(self, busy: Busy, epoch: int, *, is_quiet: bool) -> list[Ticket]:
        """Those to start now. `epoch` grows when a node ceases to be `busy`."""
        version, repos = self._trains.read()
        self.is_waiting = self.has_written = self._is_unplanned = False
        self._elsewhere = {key for key in self._elsewhere if self._is_in_hand(key)}
        self._tickets = {work.train: self._tickets.get(work.train, []) for work in repos}
        for work in repos:
            state = (version, epoch, is_quiet, work.find_main_tip())
            if self._planned.get(work.train) == state:
                pass
            elif self._is_in_flux(work, busy):
                self._is_unplanned = True
                self.is_waiting |= self._has_more_to_do(work)
            else:
                self._planned[work.train] = state
                self._tickets[work.train] = self._plan(work, busy, is_quiet and not self._running)
            is_blocked = any(each.task.key in self._elsewhere for each in self._tickets[work.train])
            self.is_waiting |= is_blocked and self._has_more_to_do(work)
        return [ticket for each in self._tickets.values() for ticket in self._start(each, busy)]

    def ended(self, ticket: Ticket, ending: Ending) -> None:
        task, rider = self._running.pop(ticket.task.key).task, ticket.rider
        self._trains.read([task.key])
        now = self._trains.riders_of(ticket.work).get(task.key)
        is_idle = now == rider or (now and now.rows == rider.rows and now.standing != "away")
        if ending == "elsewhere":
            self._elsewhere.add(task.key)
        elif ending != "done" or (is_idle and ticket.work.find_main_tip() == ticket.tip):
            self._set_aside(task, ending)
        elif isinstance(task, Land) and now is None:  # so main does not outrun the train
            self._mains.clear()
        elif waited := self._waits.get(task.key):  # which the check's rows would hide
            self._project.ledger.append(task.key, waited)
        elif isinstance(task, Verify) and now and verdict(now, now.checks, task.candidate.tree)[0]:
            ahead = ticket.train.candidates[: ticket.train.places.get(task.key, 0)]
            self._trains.passes[task.key, rider.receipt] = frozenset(each.key for each in ahead)

    def try_again(self, keys: Iterable[str]) -> None:
        """A person has done something about these nodes."""
        for key in keys:
            for trouble in (self._trains.set_aside, self._waits, self._mains):
                trouble.pop(key, None)

    @property
    def is_at_rest(self) -> bool:
        return not (self._trains.set_aside or self._elsewhere or self._is_unplanned)

    def landing(self) -> list[str]:
        return [key for key, ticket in self._running.items() if isinstance(ticket.task, Land)]

    def _plan(self, work: WorkRepo, busy: Busy, is_quiet: bool) -> list[Ticket]:
        if self._project.objection_to_sources():
            self._is_unplanned = True
            return []
        riders, tip = self._trains.riders_of(work), work.main_tip()
        landed = {key for each in riders.values() for key in each.dependencies} - riders.keys()
        closing = {key for key in landed if busy(key) or self._is_in_hand(key)}
        train = self._trains.assembled(work, closing)
        orders = self._allowed(next_orders(train))
        if is_quiet and not orders:
            orders = self._sweep(work, train)
        rows = [order for order in orders if isinstance(order, Write) and not busy(order.key)]
        for order in rows:
            self._write(order, train.riders[order.key])
        if rows:
            del self._planned[work.train]
            self.has_written = True
            return []
        held = {key for key, each in riders.items() if not closing.isdisjoint(each.dependencies)}
        tasks = (order for order in orders if not isinstance(order, Write))
        due = (task for task in tasks if isinstance(task, Verify) or task.key not in held)
        return [Ticket(task, work, train, tip) for task in due]

    def _allowed(self, orders: list[Order]) -> list[Order]:
        aside = self._trains.set_aside
        return [each for each in orders if isinstance(each, Verify) or each.key not in aside]

    def _sweep(self, work: WorkRepo, train: Train) -> list[Order]:
        ledger, aside = self._project.ledger, self._trains.set_aside
        last = train.candidates[-1].key if train.candidates else None
        if not (last and (self._is_whole or last in self._trains.goals)):
            return []
        if ledger.latest(work.train, ev.Swept) == (swept := swept_now(self._project, train)):
            return []
        stale = [each for each in stale_checks(train) if each.key not in aside and self._is_whole]
        orders = stale or self._allowed(last_checks(train))
        if self._is_whole and not orders and "away" not in aside.values():
            ledger.append(work.train, swept)
            self.has_written = True
        return orders

    def _write(self, order: Write, rider: Rider) -> None:
        key, row = order.key, order.row
        if isinstance(row, ev.LeftTrain):
            self._departures[key, rider.receipt] += 1
            if self._departures[key, rider.receipt] > _MOST_DEPARTURES:
                reason = "it is green on top of the train, and then fails in it, time and again."
                row = self._waits[key] = ev.Waited("merge", reason, failed=True)
                self._trains.set_aside[key] = "away"
        with suppress(OvertakenError):
            self._project.ledger.append(key, row, after=rider.rows)
            if said := announcement(row):
                self._run.say(f"{key}:train", said)

    def _start(self, tickets: list[Ticket], busy: Busy) -> Iterator[Ticket]:
        checks = sum(isinstance(each.task, Verify) for each in self._running.values())
        for ticket in list(tickets):
            task, rules = ticket.task, self._project.plan.graphs[ticket.rider.graph].rules
            is_a_check = isinstance(task, Verify)
            has_room = not is_a_check or checks < rules.check_slots(is_shared_here=False)
            if (
                not has_room
                or task.key in self._running
                or task.key in self._elsewhere
                or busy(task.key)
            ):
                continue
            tickets.remove(ticket)
            if self._is_outrun(ticket):
                continue
            checks += is_a_check
            self._running[task.key] = ticket
            yield ticket

    def _is_outrun(self, ticket: Ticket) -> bool:
        """Gives up on a node under which people move main faster than it can be checked."""
        (seen := self._mains[ticket.task.key]).add(ticket.train.main.by_people)
        if len(seen) > queue.MOST_MOVES:
            waited = ev.Waited("merge", queue.keeps_moving(ticket.work))
            self._project.ledger.append(ticket.task.key, waited)
            self._set_aside(ticket.task, waited)
            self.has_written = True
        return len(seen) > queue.MOST_MOVES

    def _set_aside(self, task: Task, ending: Ending) -> None:
        self._trains.set_aside[task.key] = "away" if isinstance(task, Verify) else "waiting"
        if isinstance(ending, ev.Waited):
            self._waits[task.key] = ending

    def _is_in_flux(self, work: WorkRepo, busy: Busy) -> bool:
        """Checks that were planned while main or a rider is about to change would be wasted."""
        return (
            any(self._running[key].work.train == work.train for key in self.landing())
            or any(r.is_in_flux and busy(key) for key, r in self._trains.riders_of(work).items())
            or self._project.layout.locks.is_held(LockKind.QUEUE, work.lock_name)
        )

    def _has_more_to_do(self, work: WorkRepo) -> bool:
        return any(
            rider.standing in ("joining", "accepted")
            and self._trains.is_a_goal(rider)
            and not (key in self._elsewhere or key in self._trains.set_aside)
            for key, rider in self._trains.riders_of(work).items()
        )

    def _is_in_hand(self, key: str) -> bool:
        return self._project.layout.locks.is_held(LockKind.NODE, key)
