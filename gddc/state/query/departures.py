"""Finds out whether main still has what a node landed. People reset, rebase and revert."""

from functools import lru_cache

from gddc.host.both_added.applying import apply_work
from gddc.host.repo import Repo
from gddc.model.plan import PlannedNode
from gddc.state.decide.facts import Departure
from gddc.state.decide.history import History
from gddc.state.ledger.events import Landing, LeftMain
from gddc.state.query.main_log import MainLog
from gddc.state.query.work_repo import WorkRepo


def plainly_stands(log: MainLog, key: str, landed: list[str]) -> bool:
    """The usual case, which needs no more of the ledger than the commits that it `landed`."""
    if not landed:
        return not log.revert_of(key)
    is_reverted = any(commit in log.undone for commit in landed)
    return log.has(key) and not is_reverted and len(landed) <= len(log.landings[key])


def departure_of(work: WorkRepo, node: PlannedNode, history: History) -> Departure | None:
    """How its work has left main, if it has. Read the history first: main has a landing sooner."""
    if (log := work.log()) is None:
        return None
    if not history.main.landings:
        revert = None if history.main.has_landed else log.revert_of(node.key)
        return _reverted(work, revert, LeftMain(revert)) if revert else None
    for landing in history.main.landings:
        for commit in landing.merged_in or (landing.commit,):
            if commit in log.undone and not _has_the_work(work.repo, log.tip, node, landing):
                return _reverted(work, log.undone[commit], LeftMain())
    last = history.main.landings[-1]
    still_there = [each for each in log.landings.get(node.key, ()) if each not in log.undone]
    if (
        len(still_there) >= len({each.commit for each in history.main.landings})
        or work.repo.is_ancestor((last.merged_in or (last.commit,))[0], log.tip)
        or _has_the_work(work.repo, log.tip, node, last)
    ):
        return None
    if revert := log.revert_of(node.key):
        return _reverted(work, revert, LeftMain())
    return Departure(f"{work.main} no longer has its landing, {last.commit[:10]}", LeftMain())


def _reverted(work: WorkRepo, revert: str, row: LeftMain) -> Departure:
    return Departure(f"{revert[:10]} on {work.main} reverts its landing", row)


def work_in(repo: Repo, node: PlannedNode, landing: Landing) -> tuple[str, str] | None:
    """The commits before and after a landing's change, if git still has them."""
    pairs = [(landing.head.base, landing.head.commit)] * (node.kind != "Spike")
    pairs += [(f"{landing.commit}^", landing.commit)] * (not landing.merged_in)
    return next((pair for pair in pairs if all(map(repo.has, pair))), None)


def _has_the_work(repo: Repo, tip: str, node: PlannedNode, landing: Landing) -> bool:
    """Whether main has it anyway, as after a squash, or once a person has put the work back."""
    change = work_in(repo, node, landing)
    return change is not None and is_in(repo, *change, tip)


@lru_cache(maxsize=1024)
def is_in(repo: Repo, old: str, new: str, tip: str) -> bool:
    """Whether `tip` has the change from `old` to `new` already."""
    applied = apply_work(repo, old, new, onto=tip)
    return applied.tree == repo.tree_of(tip) and not applied.conflicts
