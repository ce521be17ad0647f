"""Applies a train's riders to main, one after another, and finds those that do not fit."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from msgspec.structs import replace

from gddc.model.base import Frozen
from gddc.state.decide.checks import check_key
from gddc.state.decide.train.riders import Listed, Rider, in_order
from gddc.state.ledger import events as ev


class Candidate(Frozen, gc=True):
    """The tree `under`, with a rider's work and its changelog line."""

    rider: Rider
    under: str
    tree: str
    conflicts: tuple[str, ...] = ()
    both_added: tuple[str, ...] = ()
    is_green: bool = False
    red: ev.Checked | None = None

    def judged(self) -> Candidate:
        """With what the rider's checks have said of its tree."""
        if self.conflicts:
            return self
        if self.tree == self.under and self.rider.standing == "accepted":  # merged by hand
            return replace(self, is_green=True)
        is_green, red = verdict(self.rider, self.rider.checks, self.tree)
        return replace(self, is_green=is_green, red=red)

    @property
    def key(self) -> str:
        return self.rider.key


def verdict(rider: Rider, checks: Listed, tree: str) -> tuple[bool, ev.Checked | None]:
    """Whether all have passed on the tree, and the first that is red."""
    for gate, check in checks:
        result = rider.results.get(check_key(gate, check, tree))
        if result is None or not result.ok:
            return False, result
    return True, None


class Main(Protocol):
    """All that the train needs of git."""

    @property
    def tree(self) -> str: ...

    @property
    def by_people(self) -> str:
        """Its newest commit that gddc did not make."""

    def candidate(self, rider: Rider, under: str) -> Candidate: ...

    def files_of(self, rider: Rider) -> frozenset[str]: ...


class Misfit(Frozen, gc=True):
    candidate: Candidate
    behind: int
    """How many candidates are ahead of it."""


class Train:
    def __init__(self, riders: Sequence[Rider], main: Main, blocked: Iterable[str]) -> None:
        self.riders, self.main = {rider.key: rider for rider in riders}, main
        self.candidates: list[Candidate] = []
        self.places: dict[str, int] = {}
        self.accepted = 0
        """How many candidates, from the front, may land."""
        self.settled = 0
        """How many candidates, from the front, are green or were when they were last checked."""
        self.misfits: list[Misfit] = []
        self.passed_over: dict[str, Candidate] = {}
        """For each accepted rider that cannot go ahead of others, its candidate without them."""
        self.stranded: list[Rider] = []
        """The riders that lack a dependency."""
        self.doubtful: set[str] = set(blocked)
        """The blocked nodes, and all that depend on one. No other node waits for them."""
        for rider in riders:
            if not rider.dependencies.isdisjoint(self.doubtful):
                self.doubtful.add(rider.key)

    def on_top(self, rider: Rider) -> Candidate:
        under = self.candidates[-1].tree if self.candidates else self.main.tree
        return self.main.candidate(rider, under)

    def add(self, candidate: Candidate, *, is_settled: bool) -> None:
        self.settled += is_settled and self.settled == len(self.candidates)
        self.places[candidate.key] = len(self.candidates)
        self.candidates.append(candidate)

    def has_all(self, keys: Iterable[str]) -> bool:
        return all(key in self.places for key in keys)

    def is_to_blame(self, candidate: Candidate) -> bool:
        """Whether the next candidate conflicts, or is surely the first red one."""
        ahead = self.candidates
        is_first = self.settled == len(ahead) and all(each.is_green for each in ahead[-1:])
        return bool(candidate.conflicts or (candidate.red and is_first))

    def touching(self, files: Iterable[str], among: Iterable[Candidate]) -> tuple[str, ...]:
        wanted = set(files)
        return tuple(each.key for each in among if wanted & self.main.files_of(each.rider))


def assemble(riders: Iterable[Rider], main: Main, blocked: Iterable[str] = ()) -> Train:
    """The accepted riders go first, as far as they can do without the others."""
    train = Train(in_order(riders), main, blocked)
    others: list[Rider] = []
    for rider in (each for each in train.riders.values() if each.standing != "away"):
        if not _may_go_ahead(train, rider):
            others.append(rider)
        elif not train.is_to_blame(candidate := train.on_top(rider)):
            train.add(candidate, is_settled=candidate.is_green)
        elif others:
            train.passed_over[rider.key] = candidate
            others.append(rider)
        else:
            train.misfits.append(Misfit(candidate, len(train.candidates)))
    train.accepted = len(train.candidates)
    for rider in others:
        if not train.has_all(rider.dependencies):
            train.stranded.append(rider)
        elif train.is_to_blame(candidate := train.on_top(rider)):
            train.misfits.append(Misfit(candidate, len(train.candidates)))
        else:
            train.add(candidate, is_settled=is_settled(train, candidate))
    return train


def _may_go_ahead(train: Train, rider: Rider) -> bool:
    """One that was red without some others is not tried again after each landing."""
    if rider.standing != "accepted" or not train.has_all(rider.dependencies):
        return False
    held = rider.held
    if not (held and held.needs and held.red_on) or held.red_on != train.main.by_people:
        return True
    return any(key in train.places or key not in train.riders for key in held.needs)


def is_settled(train: Train, candidate: Candidate) -> bool:
    """What has only been added ahead of a green candidate makes it stale, and no worse."""
    rider = candidate.rider
    if candidate.is_green or candidate.red:
        return candidate.is_green
    if rider.standing != "joining":
        return True
    if rider.passed_behind is None:
        return False
    own = train.places.get(rider.key, len(train.places))
    return all(
        train.places.get(key, own) < own for key in rider.passed_behind if key in train.riders
    )
