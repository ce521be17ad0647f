"""Keeps a node's branch: a person's commits, moves onto main, and publishing what gddc made."""

from msgspec.structs import replace

from gddc.host import branches, trees
from gddc.model.errors import GddcError, NotYetError
from gddc.model.patterns import pattern
from gddc.model.plan import Gate
from gddc.model.text import some
from gddc.runtime.branch import changelog, hand_merges, rescue
from gddc.runtime.turn import Turn
from gddc.state.decide.facts import Facts
from gddc.state.ledger import events as ev
from gddc.state.query.departures import work_in
from gddc.state.query.documents import inspect
from gddc.state.query.round_commits import move_message, stack_message


def head_at(
    turn: Turn, facts: Facts, commit: str, base: str, like: ev.Head | None = None
) -> ev.Head:
    """The work from `base` to `commit`. What is held against the work `like` carries over."""
    tree, line = turn.repo.tree_of(commit), facts.changelog
    held = (like.breaches, like.own_tests, like.faults) if like else ((), (), ())
    return ev.Head(commit, base, tree, changelog.with_line(turn.repo, tree, line), line, *held)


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
        head = replace(head, breaches=kept, own_tests=tests)
    return ev.Round(head, was, "person")


def _base_of(turn: Turn, facts: Facts, old: ev.Head | None, commit: str) -> str:
    """Where a person's work starts. What it was built on is not its work, even if off main."""
    repo = turn.repo
    shared = repo.merge_base(turn.work.main_tip(), commit)
    if old and repo.is_ancestor(old.base, commit):
        if shared is None or repo.is_ancestor(shared, old.commit):
            return old.base
        if facts.ahead_of:  # the person has merged a newer main
            return _with_open_work(turn, facts, shared)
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
    history, head, repo = facts.history, facts.history.work.head, turn.repo
    main = turn.work.main_tip()
    if history.work.behind:
        _refuse_folders_as_files(turn, main)
    onto = f"{turn.work.main} at {main[:10]}"
    if facts.ahead_of:
        onto = f"the work of {some(facts.open_dependencies)}"
        main = _with_open_work(turn, facts, main)
    if head is None:
        empty = head_at(turn, facts, main, main)
        turn.record(ev.Moved(empty, None, took_main=not history.main.revert))
        return
    if history.work.behind and _took_worktree(turn, facts, head, gate):
        return
    comes_back = history.main.revert or history.main.lost
    if head.base == main and not (history.main.landed_work or comes_back):
        turn.record(ev.Moved(head, head.commit, took_main=True))
        return
    tree, conflicts = applied = _on_top_of(turn, facts, main)
    if not facts.ahead_of and (landed := hand_merges.rows_if_merged(turn, facts, main, applied)):
        hand_merges.record(turn, facts, landed)
        return
    if head.commit == head.base and not comes_back and repo.is_ancestor(head.commit, main):
        commit = main
    else:
        commit = repo.commit(tree, [head.commit, main], move_message(facts.node, turn.work.main))
    moved = head_at(turn, facts, commit, main, head)
    if conflicts:
        turn.record(ev.Conflicted(gate, moved, tuple(conflicts)))
        turn.say(gate, f"conflicts with {onto} in {some(conflicts)}")
    else:
        turn.record(ev.Moved(moved, head.commit, took_main=True))
        if commit != main:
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


def _on_top_of(turn: Turn, facts: Facts, main: str) -> tuple[str, list[str]]:
    """Main with the node's work, and with what of it has been taken off main. And the conflicts."""
    repo, past, head = turn.repo, facts.history.main, facts.head
    changes, is_spike = [], facts.node.kind == "Spike"
    if revert := past.revert:
        before = changelog.without_edits(repo, f"{revert}^", revert, facts.changelog)
        changes.append((revert, before))
    if not is_spike:  # whose code never left its branch
        changes += filter(None, (work_in(repo, facts.node, landing) for landing in past.lost))
    landed = "" if is_spike and past.lost else past.landed_work
    changes.append((landed if landed and repo.has(landed) else head.base, head.commit))
    tree, conflicts = main, set[str]()
    for old, new in changes:
        tree, more = trees.apply(repo, old, new, onto=tree)
        conflicts.update(more)
    return tree, sorted(conflicts)


def _with_open_work(turn: Turn, facts: Facts, main: str) -> str:
    """Main as it would be if the nodes that this one is built ahead of had landed."""
    tree = main
    for key, head in facts.ahead_of:
        tree, conflicts = trees.apply(turn.repo, head.base, head.commit, onto=tree)
        if conflicts:
            raise NotYetError(
                f"it cannot be built ahead: {key} conflicts with {turn.work.main} or with another "
                f"dependency in {some(conflicts)}. It goes on once they have landed."
            )
    base = turn.repo.commit(tree, [main], stack_message(facts.node))
    turn.record(ev.Stacked(base, facts.stacked_commits))
    return base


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
        aside = rescue.set_aside(turn, new)
        reason = f"a commit on {branch} conflicts with the last round in {some(conflicts)}"
        turn.record(ev.Published(), ev.Parked(gate, reason, f"The round is on the branch {aside}."))
    else:
        message = f"{facts.node.id}: join the round with a person's commit"
        joined = repo.commit(tree, [facts.tip, new], message)
        turn.record(persons_round(turn, facts, joined, facts.tip))


def inspect_scenarios(turn: Turn, facts: Facts, key: str) -> None:
    head, acceptance = facts.head, facts.rules.acceptance
    turn.record(inspect(turn.repo, facts.node, acceptance, head.base, head.commit, key))
