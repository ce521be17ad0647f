"""The trains as one run sees them. The conductor and the nodes' threads share it."""

import threading
from collections.abc import Collection, Iterable

from msgspec.structs import replace

from gddc.runtime.run import Goals
from gddc.runtime.train.candidates import Applier, MainTip
from gddc.state.decide.facts import Facts
from gddc.state.decide.train.assembly import Candidate, Train, assemble
from gddc.state.decide.train.riders import Rider, Standing
from gddc.state.query.progress import progress_of
from gddc.state.query.project import Project
from gddc.state.query.riders import RiderReader
from gddc.state.query.work_repo import WorkRepo


class Trains:
    def __init__(self, project: Project) -> None:
        self._project, self._turn = project, threading.RLock()
        self._reader = RiderReader(project)
        self._candidates: dict[str, Candidate] = {}
        self.applier = Applier(project, self._reader)
        self.goals: Goals = {}
        self.set_aside: dict[str, Standing] = {}
        """The riders that cannot go on in this run, and what they count as meanwhile."""
        self.passes: dict[tuple[str, str], frozenset[str]] = {}
        """For a node and its receipt, those ahead of it when its candidate was last green."""

    def read(self, also: Iterable[str] = ()) -> tuple[int, list[WorkRepo]]:
        """A number that grows with each change of a rider, and the repos that have some."""
        with self._turn:
            self._reader.refresh(also)
            firsts = (
                next(iter(riders.values())) for riders in self._reader.trains.values() if riders
            )
            return self._reader.version, [self._project.work_repo(each.graph) for each in firsts]

    def riders_of(self, work: WorkRepo) -> dict[str, Rider]:
        with self._turn:
            return dict(self._reader.trains[work.train])

    def facts_of(self, key: str) -> Facts:
        known = self._reader.facts.get(key)
        return known or progress_of(self._project, self._project.plan.nodes[key]).facts

    def assembled(self, work: WorkRepo, closing: Collection[str] = ()) -> Train:
        """The train as it is now. `closing` have landed, and are about to close."""
        with self._turn:
            self._reader.refresh()
            main = MainTip(work, dict(self._reader.facts), self.applier, self._candidates)
            riders = self._reader.trains[work.train].values()
            seen = (self._as_seen(each, closing) for each in riders)
            return assemble(seen, main, self._reader.blocked)

    def is_a_goal(self, rider: Rider) -> bool:
        """Whether this run was asked to take it further than it is."""
        plan, asked = self._project.plan, self.goals.get(rider.key, ())
        wanted = ("merge",) if rider.standing == "accepted" else ("pre", "human-review")
        last = plan.recipe(plan.nodes[rider.key]).gates[-1:]  # which stands for the whole node
        return any(gate in asked for gate in (*wanted, *last))

    def _as_seen(self, rider: Rider, closing: Collection[str]) -> Rider:
        standing = rider.standing
        if closing and not rider.dependencies.isdisjoint(closing):
            rider = replace(rider, dependencies=rider.dependencies.difference(closing))
        if standing != "away" and rider.key in self.set_aside:
            return replace(rider, standing=self.set_aside[rider.key])
        if standing not in ("away", "waiting") and not self.is_a_goal(rider):
            return replace(rider, standing="away" if standing == "joining" else "waiting")
        passed = self.passes.get((rider.key, rider.receipt)) if standing == "joining" else None
        return rider if passed is None else replace(rider, passed_behind=passed)
