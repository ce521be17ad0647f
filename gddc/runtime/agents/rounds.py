"""Turns what a Builder left in its worktree into a round."""

from msgspec.structs import replace

from gddc.host import trees
from gddc.host.checkout import Snapshot
from gddc.host.jobs import Exit
from gddc.model.result import Result
from gddc.model.text import shortened
from gddc.runtime.branch.node_branch import head_at
from gddc.runtime.checks.contents import CONFLICT_MARKER
from gddc.runtime.checks.scope import judged
from gddc.runtime.turn import Turn
from gddc.state.decide.facts import Facts
from gddc.state.ledger import events as ev
from gddc.state.query.round_commits import Leave, round_message


def round_from(
    turn: Turn,
    facts: Facts,
    started: ev.CallStarted,
    snapshot: Snapshot,
    ended: Exit,
    result: Result,
) -> ev.Round | None:
    start = started.start
    changed = snapshot.tree != start.tree
    if not (ended.ok or changed) or (
        started.conflicts and not (ended.ok and _resolved(turn, started, snapshot.tree))
    ):
        return None
    commit, leave = start.commit, Leave(started.conflicts, started.may_change_tests, result.asks)
    completes = started.contract if ended.ok and not started.conflicts else ""
    if changed:
        # What could not be committed is known only to the ledger, so without it this is not whole.
        whole = "" if snapshot.faults else completes
        message = round_message(
            facts.node, started.round + 1, started.role, whole, result.summary, leave
        )
        commit = turn.repo.commit(snapshot.tree, [commit], message)
    head = replace(head_at(turn, facts, commit, start.base), faults=snapshot.faults)
    head = judged(turn, facts, start, head, started.role, leave)
    return ev.Round(head, facts.head.commit, started.role, completes, bool(started.conflicts))


def _resolved(turn: Turn, started: ev.CallStarted, tree: str) -> bool:
    """Whether each conflict was edited and has no markers. A binary file never had any."""
    edits = {each.path: each.new for each in trees.changes(turn.repo, started.start.tree, tree)}
    return all(
        path in edits and not CONFLICT_MARKER.search(trees.read(turn.repo, edits[path]))
        for path in started.conflicts
    )


def is_all_as_it_was(
    facts: Facts, started: ev.CallStarted, made: ev.Round | None, artifacts: tuple[str, ...]
) -> bool:
    """Whether a round that changed no file also mended nothing else that G2 objects to."""
    start, now = started.start, made.head if made else started.start
    owed = set(facts.node.receipt_artifacts) - facts.history.calls.artifacts.keys()
    has_given_more = started.mends and not owed.isdisjoint(artifacts)
    return not has_given_more and (now.faults, now.asks) == (start.faults, start.asks)


def rows_for_its_owner(started: ev.CallStarted, result: Result) -> list[ev.Event]:
    rows: list[ev.Event] = [ev.Noted("decided", text, started.role) for text in result.decided]
    rows += (ev.Noted("needs", text, started.role) for text in result.needs)
    if result.blocked and started.builds:
        reason = f"its Builder is blocked: {shortened(result.blocked, 300)}"
        rows.append(ev.Parked(started.gate, reason, result.words))
    return rows
