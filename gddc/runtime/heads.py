"""Keeps a node's branch: a person's commits, moves onto main, and publishing what gddc made."""

from msgspec.structs import replace

from gddc.host import branches, trees
from gddc.model.errors import GddcError
from gddc.model.patterns import pattern
from gddc.model.plan import Gate
from gddc.model.text import some
from gddc.runtime import changelog, workspace
from gddc.runtime.turn import Turn
from gddc.state import events as ev
from gddc.state.scenarios import inspect
from gddc.state.situation import Situation


def head_at(
    turn: Turn, s: Situation, commit: str, base: str, like: ev.Head | None = None
) -> ev.Head:
    """What is held against the work of `like` carries over."""
    tree = turn.repo.tree_of(commit)
    head = ev.Head(
        commit, base, tree, changelog.with_line(turn.repo, tree, s.changelog), s.changelog
    )
    return (
        replace(head, breaches=like.breaches, own_tests=like.own_tests, faults=like.faults)
        if like
        else head
    )


def persons_round(turn: Turn, s: Situation, commit: str, was: str | None) -> ev.Round:
    repo, old = turn.repo, s.history.head
    base = repo.merge_base(turn.work.main_tip(), commit)
    if base is None:
        raise GddcError(
            f"{commit[:10]} shares no history with {turn.work.main}. Base the work on it."
        )
    if old and s.history.stacked_on and repo.is_ancestor(old.base, commit):
        base = old.base  # what it was built on is not its work
    head = head_at(turn, s, commit, base)
    if old and repo.commit_of(old.commit):
        # A file that a person has touched is the person's to answer for.
        touched = {change.path for change in trees.changes(repo, old.commit, commit)}
        kept = tuple(breach for breach in old.breaches if breach.path not in touched)
        head = replace(
            head, breaches=kept, own_tests=tuple(p for p in old.own_tests if p not in touched)
        )
    return ev.Round(head, was, "person")


def sync(turn: Turn, s: Situation) -> None:
    head, repo = s.history.head, turn.repo
    if head and s.tip in (None, head.commit) and repo.commit_of(head.commit):
        turn.record(ev.Moved(head_at(turn, s, head.commit, head.base, head), s.tip))
        return
    tip = s.tip or turn.work.main_tip()
    found = persons_round(turn, s, tip, s.tip)
    if head is None and found.head.base == tip:
        turn.record(ev.Moved(found.head, s.tip))
    else:
        turn.record(found)
        turn.say("build", f"took in a person's commit {tip[:10]} on {s.node.branch}")


def take_main(turn: Turn, s: Situation, gate: Gate) -> None:
    history, head, repo = s.history, s.history.head, turn.repo
    main = turn.work.main_tip()
    if history.behind:
        _refuse_folders_as_files(turn, main)
    onto = f"{turn.work.main} at {main[:10]}"
    if s.ahead_of:
        onto, main = f"the work of {some(s.open_dependencies)}", _with_open_work(turn, s, main)
    if head is None:
        turn.record(ev.Moved(head_at(turn, s, main, main), None, took_main=True))
        return
    if history.behind and (edits := workspace.persons_edits(turn, head.tree)):
        commit = repo.commit(edits, [head.commit], f"{s.node.id}: edits made in its worktree")
        turn.record(persons_round(turn, s, commit, head.commit))
        workspace.builder_checkout(turn).taken(edits)
        turn.say(gate, "took in a person's edits in its worktree")
        return
    if head.base == main and not (history.landed_work or history.revert):
        turn.record(ev.Moved(head, head.commit, took_main=True))
        return
    tree, conflicts = main, list[str]()
    if history.revert:
        undone = changelog.without_edits(repo, f"{history.revert}^", history.revert, s.changelog)
        tree, conflicts = trees.apply(repo, history.revert, undone, onto=main)
    tree, more = trees.apply(repo, history.landed_work or head.base, head.commit, onto=tree)
    if head.commit == head.base and not history.revert and repo.is_ancestor(head.commit, main):
        commit = main
    else:
        commit = repo.commit(tree, [head.commit, main], f"{s.node.id}: take {turn.work.main}")
    moved = head_at(turn, s, commit, main, head)
    if conflicts := sorted({*conflicts, *more}):
        turn.record(ev.Conflicted(gate, moved, tuple(conflicts)))
        turn.say(gate, f"conflicts with {onto} in {some(conflicts)}")
    else:
        turn.record(ev.Moved(moved, head.commit, took_main=True))
        if commit != main:
            turn.say(gate, f"moved onto {onto}")


def _with_open_work(turn: Turn, s: Situation, main: str) -> str:
    """Main as it would be if the nodes that this one is built ahead of had landed."""
    tree = main
    for key, head in s.ahead_of:
        tree, conflicts = trees.apply(turn.repo, head.base, head.commit, onto=tree)
        if conflicts:
            raise GddcError(
                f"it cannot be built ahead: {key} conflicts with {turn.work.main} or with another "
                f"dependency in {some(conflicts)}. It goes on once they have landed."
            )
    base = turn.repo.commit(tree, [main], f"{s.node.id}: the work of its open dependencies")
    turn.record(ev.Stacked(base, s.footing))
    return base


def _refuse_folders_as_files(turn: Turn, main: str) -> None:
    """`src` matches no file in `src/`, and every round would be paid for and be out of scope."""
    for text in turn.node.patterns:
        if pattern(text).is_literal and "." not in text.rpartition("/")[2][1:]:
            found = trees.entry(turn.repo, main, text)
            if found and found.mode == trees.FOLDER:
                raise GddcError(f"`{text}` is a folder. Write `{text}/` in {turn.node.file}.")


def publish(turn: Turn, s: Situation, gate: Gate) -> None:
    pending, repo, branch = s.history.unpublished, turn.repo, s.node.branch
    assert pending
    new = pending.head.commit
    if s.tip in (None, pending.was):
        if branches.move(repo, branch, s.tip, new):
            turn.record(ev.Published())
        return
    assert s.tip
    # Someone has committed on the branch meanwhile. Neither their work nor the round is dropped.
    if isinstance(pending, ev.Moved) or pending.was is None or repo.is_ancestor(new, s.tip):
        turn.record(ev.Published())
        return
    tree, conflicts = trees.apply(repo, pending.was, new, onto=s.tip)
    if conflicts:
        aside = workspace.set_aside(turn, new)
        reason = f"a commit on {branch} conflicts with the last round in {some(conflicts)}"
        turn.record(ev.Published(), ev.Parked(gate, reason, f"The round is on the branch {aside}."))
    else:
        joined = repo.commit(
            tree, [s.tip, new], f"{s.node.id}: join the round with a person's commit"
        )
        turn.record(persons_round(turn, s, joined, s.tip))


def inspect_scenarios(turn: Turn, s: Situation, key: str) -> None:
    turn.record(inspect(turn.repo, s.node, s.rules.acceptance, s.head.base, s.head.commit, key))
