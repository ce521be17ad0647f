"""A node as its train sees it, and the order of the train."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Literal

from msgspec import field
from msgspec.structs import replace

from gddc.model.base import Frozen
from gddc.model.node import Check
from gddc.model.plan import Gate
from gddc.state.decide import steps
from gddc.state.decide.builders.choice import builder_of
from gddc.state.decide.checks import checks_of
from gddc.state.decide.facts import Facts, Progress
from gddc.state.decide.next_step import next_step
from gddc.state.decide.train.boarding import boarding
from gddc.state.ledger import events as ev

Standing = Literal["joining", "waiting", "unproposed", "accepted", "away"]
"""
joining     It gets its receipt once its candidate is green.
waiting     It waits for an answer.
unproposed  It waits for a pull request, and its work must first move onto main.
accepted    It may land: it has its answer, or needs none.
away        It is being mended or retried, or is parked. Its work is in no candidate.
"""
Listed = tuple[tuple[Gate, Check], ...]


class Rider(Frozen, gc=True):
    key: str
    standing: Standing
    place: int = 0
    joined: int = 0
    """The place that it last took for its own sake, and not to follow another."""
    receipt: str = ""
    dependencies: frozenset[str] = frozenset()
    """Those that have not closed."""
    built_on: frozenset[str] = frozenset()
    checks: Listed = ()
    results: Mapping[str, ev.Checked] = field(default_factory=dict)
    held: ev.Held | None = None
    both_added: tuple[str, ...] = ()
    is_mendable: bool = True
    """A Builder can mend it on top of work that has not landed."""
    is_a_spike: bool = False
    is_retried: bool = False
    mended_for: ev.LeftTrain | None = None
    """Why it is away, if a Builder is to mend it now."""
    is_in_flux: bool = False
    """It is away only for a step that takes a moment."""
    passed_behind: frozenset[str] | None = None
    """The nodes ahead of it in an earlier candidate that was green."""
    rows: int = 0
    """How many it had in the ledger."""
    graph: str = ""
    notes: tuple[ev.Noted, ...] = ()

    @property
    def supports(self) -> frozenset[str]:
        """The nodes that it may not do without."""
        return self.built_on.union(self.dependencies, self.held.needs if self.held else ())


def rider_of(facts: Facts, joined: int, followed: int) -> Rider | None:
    """None for a node that no other should wait for: it is blocked, or is on main."""
    now = next_step(replace(facts, open_dependencies=()))  # the train minds those itself
    history, standing, is_a_spike = now.history, _standing(now), facts.node.kind == "Spike"
    if now.cause in ("blocked", "closed") or history.main.landed_round == history.work.rounds:
        return None
    is_mendable, seat = builder_of(facts).builds_ahead and not is_a_spike, history.seat
    # On a busy main it may be left to GitHub's queue. If it must move, its own gates check it.
    proposal = history.proposal
    is_with_github = proposal.queued or (proposal.is_repeat and proposal.shows(now.facts.receipt))
    is_at_work = is_mendable and now.stop is None
    return Rider(
        facts.node.key,
        standing,
        max(joined, followed),
        joined,
        now.facts.receipt,
        frozenset(facts.open_dependencies),
        built_on=frozenset(history.work.built_on),
        checks=() if is_a_spike or is_with_github else tuple(checks_of(now.facts)),
        results=history.checks.results,
        held=seat.held,
        both_added=seat.both_added,
        is_mendable=is_mendable,
        is_a_spike=is_a_spike,
        is_retried=standing == "away" and seat.has_place,
        mended_for=seat.left if is_at_work else None,
        is_in_flux=is_in_flux(now),
        rows=now.recorded,
        graph=facts.node.graph,
        notes=history.answers.notes,
    )


def is_in_flux(now: Progress) -> bool:
    brief = steps.SettleMove | steps.Publish | steps.Sync | steps.Inspect | steps.CheckScope
    return now.history.seat.has_place and isinstance(now.step, brief)


def _standing(now: Progress) -> Standing:
    step, history = now.step, now.history
    if isinstance(step, steps.Merge):
        return "accepted"
    if not history.seat.has_place or now.node.kind == "Spike":
        return "away"
    if isinstance(step, steps.Ride):
        return "joining" if boarding(now.facts, step.gate) else "unproposed"
    if now.stop and now.stop.short_of:
        return "away"
    is_waiting = now.cause == "receipt" or isinstance(step, steps.DeployPre | steps.Propose)
    return "waiting" if is_waiting else "away"


def in_order(riders: Iterable[Rider]) -> list[Rider]:
    """By their places, but each after its dependencies."""
    by_key = {rider.key: rider for rider in riders}
    unmet, dependents = {}, defaultdict(list)
    for key, rider in by_key.items():
        for needed in (ahead := rider.dependencies & by_key.keys()):
            dependents[needed].append(key)
        unmet[key] = len(ahead)
    free, ordered = sorted((r.place, key) for key, r in by_key.items() if not unmet[key]), []
    while free:
        ordered.append(rider := by_key[heapq.heappop(free)[1]])
        for key in dependents[rider.key]:
            unmet[key] -= 1
            if not unmet[key]:
                heapq.heappush(free, (by_key[key].place, key))
    return ordered
