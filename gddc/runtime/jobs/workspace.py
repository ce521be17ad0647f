"""A node's checkouts, and what `[worktree]` puts in them."""

import shutil
import time
from pathlib import Path

from msgspec.structs import replace

from gddc.host import trees
from gddc.host.checkout import Checkout, Mark, Snapshot, claim
from gddc.host.files import remove
from gddc.host.jobs import Exit
from gddc.host.locks import LockKind
from gddc.model.base import digest
from gddc.model.errors import GddcError
from gddc.model.plan import PlannedNode
from gddc.model.text import some
from gddc.runtime.sandbox.confinement import Purpose, run_shell
from gddc.runtime.turn import Turn
from gddc.state.ledger.events import Noted


def checkout(turn: Turn, name: str, *, with_hidden: bool = False) -> Checkout:
    with turn.wait_for(LockKind.WORKTREES):
        claim(turn.work.folder)
    return Checkout(turn.repo, turn.work.folder, name, "" if with_hidden else turn.hidden)


def builder_checkout(turn: Turn, node: PlannedNode | None = None) -> Checkout:
    return checkout(turn, (node or turn.node).slug)


def checks_checkout(
    turn: Turn, node: PlannedNode | None = None, *, with_hidden: bool = False
) -> Checkout:
    return checkout(turn, f".checks/{(node or turn.node).slug}", with_hidden=with_hidden)


def reading_checkout(turn: Turn) -> Checkout:
    return checkout(turn, f".reading/{turn.node.slug}")


def is_prepared(turn: Turn, mark: Mark | None) -> bool:
    return mark is not None and mark.prepared == _settings_key(turn)


def _settings_key(turn: Turn) -> str:
    settings = turn.rules.worktree
    return digest(settings.setup, settings.copy) if settings.setup or settings.copy else ""


def _must_reset(turn: Turn, place: Checkout, tree: str) -> bool:
    mark = place.mark
    return not (mark and place.holds(tree) and mark.prepared in ("", _settings_key(turn)))


def prepare(
    turn: Turn, place: Checkout, tree: str, commit: str, base: str, purpose: Purpose, job: Path
) -> Exit | None:
    """Fills the checkout with the tree, the copies and what `setup` makes. Gives a failed setup."""
    setup, is_a_builders = turn.rules.worktree.setup, purpose == "agent"
    if _must_reset(turn, place, tree):
        place.reset(tree)
    mark = place.mark
    assert mark
    if is_prepared(turn, mark):
        return None
    copied, ended = _copy_in(turn, place, tree), None
    before = place.loose(tree) if setup and is_a_builders else set()
    if setup:
        place.link(commit, turn.work.main_names, base)
        remove(job)
        ended = run_shell(turn, job, setup, place, purpose)
        place.restore(tree)
    made = place.loose(tree) - before if setup and is_a_builders else set()
    repos = {name for name in made if name.endswith("/")}
    if is_a_builders:
        place.note_supplies(made - repos, copied)
    failed = ended if ended and not ended.ok else None
    prepared, supplied = "" if failed else _settings_key(turn), sorted({*mark.supplied, *repos})
    place.set_mark(replace(mark, prepared=prepared, supplied=tuple(supplied), checks=()))
    return failed


def _copy_in(turn: Turn, place: Checkout, tree: str) -> list[str]:
    copied = []
    for text in turn.rules.worktree.copy:
        sources = sorted(turn.repo.top.glob(text.removesuffix("/**")))
        if not sources:
            raise GddcError(f"[worktree] copy names {text}, which is not in {turn.repo.top}")
        for source in sources:
            name = str(source.relative_to(turn.repo.top))
            target = place.path / name
            if trees.entry(turn.repo, tree, name):
                continue
            if not target.parent.resolve().is_relative_to(place.path.resolve()):
                raise GddcError(
                    f"[worktree] copy: a link in the work takes {name} out of the checkout"
                )
            target.parent.mkdir(parents=True, exist_ok=True)
            remove(target)
            if source.is_dir():
                shutil.copytree(source, target, symlinks=True)
            else:
                shutil.copy2(source, target)
            copied.append(name)
    return copied


def persons_edits(turn: Turn, tree: str) -> Snapshot | None:
    """What is in the Builder's worktree now, if it was left at `tree`."""
    if not (turn.work.folder / turn.node.slug).exists():
        return None
    place = builder_checkout(turn)
    mark = place.mark
    return place.snapshot(mark) if mark and mark.tree == tree else None


def rescue(turn: Turn, place: Checkout, next_tree: str = "") -> None:
    """Keeps the edits that are in no commit, before the worktree is reset or deleted."""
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
    if found.faults and _must_reset(turn, place, next_tree):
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
    for node in turn.node.units:
        if any((turn.work.folder / name).exists() for name in (node.slug, f".checks/{node.slug}")):
            place = builder_checkout(turn, node)
            rescue(turn, place)
            place.delete()
            checks_checkout(turn, node).delete()
