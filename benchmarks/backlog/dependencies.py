"""Finds the earlier steps without which a step cannot be made. All others stay its siblings."""

from bisect import bisect_left
from collections.abc import Iterator, Set
from itertools import pairwise

from benchmarks.backlog.history import History
from benchmarks.backlog.trials import Trials
from benchmarks.backlog.weave import Weave, write

Needs = dict[int, frozenset[int]]
"""For each step, all that it stands on: itself, the start, and its dependencies at any depth."""


def find_needs(history: History, trials: Trials) -> Needs:
    needs: Needs = {0: frozenset({0})}
    for step in history.numbers:
        written_on = [n for each in history.weaves_of(step).values() for n in _edits(each, step)]
        found = frozenset({0, step}).union(*(needs[earlier] for earlier in written_on))
        limit = step - 1
        while limit := _last_needed(history, trials, found, limit):
            found |= needs[limit]
            limit -= 1
        needs[step] = found
    return needs


def direct(needs: Needs, step: int) -> list[int]:
    """The step's dependencies, less those that another of them implies."""
    earlier = needs[step] - {0, step}
    return sorted(earlier.difference(*(needs[each] - {each} for each in earlier)))


def _edits(weave: Weave, step: int) -> Iterator[int]:
    """The steps whose lines this one removes, or which made the file what it is."""
    yield from {line.added for line in weave.lines if line.removed == step}
    modes = dict(weave.modes)
    earlier = [each for each in modes if each < step]
    if step in modes:
        yield earlier[-1]
    yield from (made for before, made in pairwise(earlier) if modes[before] is None)
    if (step, None) in weave.modes:
        yield from (each for each in weave.steps if each < step)


def _last_needed(history: History, trials: Trials, found: Set[int], limit: int) -> int:
    """The step that ends the shortest stretch of history with which `found` is green, or 0.

    It is known to be green with the steps up to `limit`.
    """

    def is_green_with(last: int) -> bool:
        return trials.is_green(tree_after(history, trials, {*found, *range(last + 1)}))

    if limit == 0 or is_green_with(0):
        return 0
    return bisect_left(range(limit), True, lo=1, key=is_green_with)


def tree_after(history: History, trials: Trials, steps: Set[int]) -> str:
    trials.check_out(history.steps[0].tree)
    weaves = history.weaves.items()
    write(trials.repo, {path: (each.mode_after(steps), each.after(steps)) for path, each in weaves})
    trials.repo.raw("add", "--all", "--force")
    return trials.repo.text("write-tree")
