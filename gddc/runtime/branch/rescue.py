"""Keeps the edits in a Builder's worktree that are in no commit, before it is reset or deleted."""

import time

from gddc.host.checkout import Checkout, Snapshot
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
    mark = place.mark
    if mark is None or not turn.repo.has(mark.tree):
        return
    found = place.snapshot(mark)
    if found.tree not in (mark.tree, next_tree):
        before = turn.repo.commit(mark.tree, [], "The worktree as gddc left it")
        edits = turn.repo.commit(found.tree, [before], "Edits found in the worktree")
        aside = set_aside(turn, edits)
        turn.say("build", f"kept the edits that were in {place.path} on the branch {aside}")
    if found.tree != mark.tree:
        place.taken(found.tree)
    if found.faults and must_reset(turn.site, place, next_tree):
        folder = turn.work.folder / ".kept" / f"{place.path.name}-{time.time_ns()}"
        place.move_to(folder)
        text = f"kept {folder}, which has what git cannot hold: {some(found.faults, 3)}"
        turn.record(Noted("needs", text, "gddc"))
        turn.say("build", text)


def set_aside(turn: Turn, commit: str) -> str:
    branch = f"kept/{turn.node.slug}-{commit[:8]}"
    turn.repo.set_ref(f"refs/heads/{branch}", commit)
    return branch


def clear(turn: Turn) -> None:
    """Deletes the checkouts of a node whose work is on main. The branch keeps its rounds."""
    for own, checks in ((node.slug, f".checks/{node.slug}") for node in turn.node.units):
        if any((turn.work.folder / name).exists() for name in (own, checks)):
            rescue(turn, place := turn.site.checkout(own))
            place.delete()
            turn.site.checkout(checks).delete()
