"""Keeps the edits in a Builder's worktree that are in no commit, before it is reset or deleted."""

import time
from collections.abc import Callable, Sequence
from functools import partial

from gddc.host.checkout import Checkout, Snapshot
from gddc.host.repo import Repo
from gddc.host.worktrees import checkouts_of
from gddc.model.node import branch_of
from gddc.model.text import some
from gddc.runtime.jobs.workspace import must_reset
from gddc.runtime.turn import Turn
from gddc.state.ledger.events import Noted


def persons_edits(turn: Turn, tree: str) -> Snapshot | None:
    """What is in the Builder's worktree now, if it was left at `tree`."""
    if not (turn.work.folder / turn.node.slug).exists():
        return None
    place = turn.site.for_an_agent(builds=True)
    mark = place.mark
    return place.snapshot(mark) if mark and mark.tree == tree else None


def rescue(turn: Turn, place: Checkout, next_tree: str = "") -> None:
    faults = keep_edits(turn.repo, place, partial(turn.say, "build"), next_tree)
    if faults and must_reset(turn.site, place, next_tree):
        text = keep_folder(place, faults)
        turn.record(Noted("needs", text, "gddc"))
        turn.say("build", text)


def keep_edits(
    repo: Repo, place: Checkout, say: Callable[[str], None], next_tree: str = ""
) -> Sequence[str]:
    """Puts the checkout's edits on a branch. It gives those that git cannot hold."""
    mark = place.mark
    if mark is None or not repo.has(mark.tree):
        return ()
    found = place.snapshot(mark)
    if found.tree not in (mark.tree, next_tree) and not _is_a_round(repo, place, found.tree):
        before = repo.commit(mark.tree, [], "The worktree as gddc left it")
        edits = repo.commit(found.tree, [before], "Edits found in the worktree")
        aside = set_aside(repo, place.path.name, edits)
        say(f"kept the edits that were in {place.path} on the branch {aside}")
    if found.tree != mark.tree:
        place.taken(found.tree)
    return found.faults


def _is_a_round(repo: Repo, place: Checkout, tree: str) -> bool:
    """A run can be killed after it has committed a round, and before it has told the checkout."""
    tip = repo.tip(branch_of(place.path.name))
    recent = ("--first-parent", "--max-count=20", "--no-commit-header", "--format=%T")
    return tip is not None and tree in repo.git.text("rev-list", *recent, tip, "--").split()


def keep_folder(place: Checkout, faults: Sequence[str]) -> str:
    """Moves the checkout to where nothing deletes it, and gives the words for that."""
    folder = place.path.with_name(".kept") / f"{place.path.name}-{time.time_ns()}"
    place.move_to(folder)
    return f"kept {folder}, which has what git cannot hold: {some(faults, 3)}"


def set_aside(repo: Repo, slug: str, commit: str) -> str:
    branch = f"kept/{slug}-{commit[:8]}"
    repo.set_ref(f"refs/heads/{branch}", commit)
    return branch


def clear(turn: Turn) -> None:
    """Deletes the checkouts of a node whose work is on main. The branch keeps its rounds."""
    for names in (checkouts_of(node.slug) for node in turn.node.units):
        if any((turn.work.folder / name).exists() for name in names):
            rescue(turn, turn.site.checkout(names[0]))
            for name in names:
                turn.site.checkout(name).delete()
