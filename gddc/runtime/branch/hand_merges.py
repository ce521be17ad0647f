"""Notices that main has a node's work already, as when its owner has merged the branch."""

from collections.abc import Sequence

from gddc.host import trees
from gddc.host.both_added.applying import Applied, apply_work
from gddc.runtime.turn import Turn
from gddc.state.decide.facts import Facts
from gddc.state.ledger import events as ev

_MOST = 100


def rows_if_merged(
    turn: Turn, facts: Facts, main: str, applied: Applied | None = None
) -> list[ev.Event]:
    """The rows of a landing that main shows. `applied` is the work on main, if already known."""
    repo, history, head = turn.repo, facts.history, facts.head
    is_whole = history.attempt.has_built(facts.node.contract)
    is_landed = history.main.landed_round == history.work.rounds
    if not is_whole or is_landed or facts.node.kind == "Spike" or not repo.has(head.commit):
        return []
    late = history.main.abandoned
    if late and late.round == history.work.rounds and repo.is_ancestor(late.commit, main):
        return [late, ev.Landed(late.commit)]
    applied = applied or apply_work(repo, head.base, head.commit, onto=main)
    was_taken_off = history.main.revert or history.main.lost
    is_there = applied.tree == repo.tree_of(main) and not applied.conflicts
    is_there = is_there or (not was_taken_off and repo.is_ancestor(head.commit, main))
    changed = [c.path for c in trees.changes(repo, head.base, head.commit)] if is_there else []
    if not changed:
        return []
    since = ("--reverse", "--topo-order", f"{head.base}..{main}", "--", *changed[:_MOST])
    brought = repo.git.text("rev-list", *since).split()[:_MOST]
    final = "human-review" not in facts.gates or facts.is_accepted
    landing = ev.Landing(main, head, history.work.rounds, final, merged_in=tuple(brought or [main]))
    return [landing, ev.Landed(main)]


def record(turn: Turn, facts: Facts, rows: Sequence[ev.Event]) -> None:
    turn.require_fresh_plan()
    turn.record(*rows, after=facts.history.length)
    turn.say("merge", f"{turn.work.main} has its work already")
