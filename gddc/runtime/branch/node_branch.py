"""Keeps a node's branch: a person's commits, moves onto main, and publishing what gddc made."""

from collections.abc import Sequence

from msgspec.structs import replace

from gddc.host import branches, trees
from gddc.model.errors import GddcError
from gddc.model.patterns import pattern
from gddc.model.plan import Gate
from gddc.model.text import some
from gddc.runtime.branch import changelog, hand_merges, rescue
from gddc.runtime.checks.scope import with_asks
from gddc.runtime.train import stacks
from gddc.runtime.turn import Turn
from gddc.state.decide.facts import Facts
from gddc.state.ledger import events as ev
from gddc.state.query.documents import inspect
from gddc.state.query.round_commits import move_message


def head_at(
    turn: Turn, facts: Facts, commit: str, base: str, like: ev.Head | None = None
) -> ev.Head:
    """The work from `base` to `commit`. What is held against the work `like` carries over."""
    tree, line = turn.repo.tree_of(commit), facts.changelog
    held = (like.breaches, like.own_tests, like.faults, like.asks) if like else ((), (), (), ())
    landing, is_empty = changelog.with_line(turn.repo, tree, line), tree == turn.repo.tree_of(base)
    return ev.Head(commit, base, tree, landing, line, *held, is_empty)


def persons_round(turn: Turn, facts: Facts, commit: str, was: str | None) -> ev.Round:
    return round_after(turn, facts, facts.history.work.head, commit, was)


def round_after(
    turn: Turn, facts: Facts, old: ev.Head | None, commit: str, was: str | None
) -> ev.Round:
    """A person's commit, as the round that follows `old`."""
    repo = turn.repo
    old = old if old and repo.has(old.commit) else None
    head = head_at(turn, facts, commit, _base_of(turn, facts, old, commit))
    if old:
        # A file that a person has touched is the person's to answer for.
        touched = {change.path for change in trees.changes(repo, old.commit, commit)}
        kept = tuple(breach for breach in old.breaches if breach.path not in touched)
        tests = tuple(path for path in old.own_tests if path not in touched)
        head = with_asks(turn, replace(head, breaches=kept, own_tests=tests), old.asks)
    return ev.Round(head, was, "person")


def _base_of(turn: Turn, facts: Facts, old: ev.Head | None, commit: str) -> str:
    """Where a person's work starts. What it was built on is not its work, even if off main."""
    repo = turn.repo
    shared = repo.merge_base(turn.work.main_tip(), commit)
    for stack in facts.history.work.stacks[-1:]:
        is_merged = repo.has(stack.base) and repo.is_ancestor(stack.base, commit)
        if is_merged and old and not repo.is_ancestor(stack.base, old.commit):
            return stack.base  # the person has resolved a conflict with the train
    if old and repo.is_ancestor(old.base, commit):
        if shared is None or repo.is_ancestor(shared, old.commit):
            return old.base
        if facts.ahead_of or facts.history.work.built_on:  # the person has merged a newer main
            return stacks.base_on(turn, facts, shared)[0]
    start = facts.history.opened.branched_at if old is None else ""
    is_newest = start and (not shared or repo.is_ancestor(shared, start))
    if is_newest and repo.is_ancestor(start, commit):
        return start
    if shared is None:
        main = turn.work.main
        raise GddcError(f"{commit[:10]} shares no history with {main}. Base the work on it.")
    return shared


def sync(turn: Turn, facts: Facts) -> None:
    head, repo, main = facts.history.work.head, turn.repo, turn.work.main_tip()
    if head and facts.tip in (None, head.commit) and repo.has(head.commit):
        turn.record(ev.Moved(head_at(turn, facts, head.commit, head.base, head), facts.tip))
        return
    tip = facts.tip or main
    is_on_main = repo.is_ancestor(tip, main)
    if head is None and (is_on_main or tip == facts.history.opened.branched_at):
        turn.record(ev.Moved(head_at(turn, facts, tip, tip), facts.tip))
    elif is_on_main and (landed := hand_merges.rows_if_merged(turn, facts, main)):
        moved = ev.Moved(head_at(turn, facts, tip, tip), facts.tip, took_main=True)
        hand_merges.record(turn, facts, [*landed, moved])
    else:
        turn.record(persons_round(turn, facts, tip, facts.tip))
        turn.say("build", f"took in a person's commit {tip[:10]} on {facts.node.branch}")


def take_main(turn: Turn, facts: Facts, gate: Gate) -> None:
    """Moves the work onto main, and onto the work of other nodes that it needs."""
    history, head, main = facts.history, facts.history.work.head, turn.work.main_tip()
    if history.work.behind:
        _refuse_folders_as_files(turn, main)
    if head and history.work.behind and _took_worktree(turn, facts, head, gate):
        return
    base, keys = stacks.base_on(turn, facts, main)
    if head is None:
        empty = head_at(turn, facts, base, base)
        turn.record(ev.Moved(empty, None, took_main=not history.main.revert))
    else:
        move(turn, facts, gate, main, (base, keys) if keys else None)


def move(
    turn: Turn, facts: Facts, gate: Gate, main: str, stack: tuple[str, Sequence[str]] | None = None
) -> None:
    """Moves the work onto main, or onto the commit that stacks these nodes' work on main."""
    history, head, repo = facts.history, facts.head, turn.repo
    base, onto = main, f"{turn.work.main} at {main[:10]}"
    if stack:
        base, onto = stack[0], f"the work of {some(stack[1])}"
    comes_back = history.main.revert or history.main.lost
    if head.base == base and not (history.main.landed_work or comes_back):
        turn.record(ev.Moved(head, head.commit, took_main=True))
        return
    applied = turn.run.trains.applier.work_on(facts, repo.tree_of(base))
    on_main = None if stack else applied
    if not facts.ahead_of and (landed := hand_merges.rows_if_merged(turn, facts, main, on_main)):
        hand_merges.record(turn, facts, landed)
        return
    if head.commit == head.base and not comes_back and repo.is_ancestor(head.commit, base):
        commit = base
    else:
        message = move_message(facts.node, turn.work.main)
        commit = repo.commit(applied.tree, [head.commit, base], message)
    moved = head_at(turn, facts, commit, base, head)
    is_news = not set(applied.both_added).issubset(history.seat.both_added)
    kept = [ev.BothAdded(applied.both_added)] * is_news
    if applied.conflicts:
        turn.record(*kept, ev.Conflicted(gate, moved, applied.conflicts))
        turn.say(gate, f"conflicts with {onto} in {some(applied.conflicts)}")
    else:
        turn.record(*kept, ev.Moved(moved, head.commit, took_main=True))
        if commit != base and gate != "merge":  # where the landing speaks for itself
            turn.say(gate, f"moved onto {onto}")


def _took_worktree(turn: Turn, facts: Facts, head: ev.Head, gate: Gate) -> bool:
    """Whether a person has changed anything in the Builder's worktree."""
    found = rescue.persons_edits(turn, head.tree)
    if found is None or (found.tree, found.faults) == (head.tree, head.faults):
        return False
    if found.tree == head.tree:
        turn.record(ev.Moved(replace(head, faults=found.faults), head.commit))
        return True
    message = f"{facts.node.id}: edits made in its worktree"
    commit = turn.repo.commit(found.tree, [head.commit], message)
    made = persons_round(turn, facts, commit, head.commit)
    turn.record(replace(made, head=replace(made.head, faults=found.faults)))
    turn.site.for_an_agent(builds=True).taken(found.tree)
    turn.say(gate, "took in a person's edits in its worktree")
    return True


def _refuse_folders_as_files(turn: Turn, main: str) -> None:
    """Catches `src` for `src/`, with which every round would be paid for and be out of scope."""
    for text in turn.node.patterns:
        if pattern(text).is_literal and "." not in text.rpartition("/")[2][1:]:
            found = trees.entry(turn.repo, main, text)
            if found and found.mode == trees.FOLDER:
                raise GddcError(f"`{text}` is a folder. Write `{text}/` in {turn.node.file}.")


def publish(turn: Turn, facts: Facts, gate: Gate) -> None:
    pending, repo, branch = facts.history.work.unpublished, turn.repo, facts.node.branch
    assert pending
    new = pending.head.commit
    if facts.tip in (None, pending.was):
        if branches.move(repo, branch, facts.tip, new):
            turn.record(ev.Published())
        return
    assert facts.tip
    # Someone has committed on the branch meanwhile. Neither their work nor the round is dropped.
    if isinstance(pending, ev.Moved) or pending.was is None or repo.is_ancestor(new, facts.tip):
        turn.record(ev.Published())
        return
    tree, conflicts = trees.apply(repo, pending.was, new, onto=facts.tip)
    if conflicts:
        aside = rescue.set_aside(turn.repo, turn.node.slug, new)
        reason = f"a commit on {branch} conflicts with the last round in {some(conflicts)}"
        turn.record(ev.Published(), ev.Parked(gate, reason, f"The round is on the branch {aside}."))
    else:
        message = f"{facts.node.id}: join the round with a person's commit"
        joined = repo.commit(tree, [facts.tip, new], message)
        turn.record(persons_round(turn, facts, joined, facts.tip))


def inspect_scenarios(turn: Turn, facts: Facts, key: str) -> None:
    head, acceptance = facts.head, facts.rules.acceptance
    turn.record(inspect(turn.repo, facts.node, acceptance, head.base, head.commit, key))
