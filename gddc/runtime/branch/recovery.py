"""Reads a node's rounds back from its branch, when the ledger is lost or is an old copy.

A Builder's round is judged by its role again. Taken for a person's, it could change any test.
"""

from msgspec.structs import replace

from gddc.host import trees
from gddc.host.repo import Commit
from gddc.model.errors import GddcError
from gddc.model.text import plural
from gddc.runtime.branch.node_branch import head_at, round_after
from gddc.runtime.checks.scope import judged
from gddc.runtime.turn import Turn
from gddc.state.decide.facts import Facts
from gddc.state.ledger import events as ev
from gddc.state.query.round_commits import RoundCommit, as_round, is_move, is_stack


def recovered(turn: Turn, facts: Facts) -> bool:
    """Records the rounds that only the branch knows of. False if there are none."""
    known = facts.history.work.head
    if not facts.tip or (
        known and (known.commit == facts.tip or not turn.repo.is_ancestor(known.commit, facts.tip))
    ):
        return False
    older = (turn.work.main_tip(), *([known.commit] if known else []))
    commits = turn.repo.commits("--first-parent", facts.tip, "--not", *older)
    rounds = [made for made in map(as_round, commits) if made]
    others = {made.owner for made in rounds} - {"", facts.node.subject}
    if not rounds or not commits[0].parents or (known and others):  # a person picked those
        return False
    if others:
        raise GddcError(
            f"{facts.node.branch} has the work of {min(others)}. Rename that branch, or take the "
            f"work over: gddc submit {facts.node.key}"
        )
    start = commits[0].parents[0]
    head, rows = known or head_at(turn, facts, start, start), list[ev.Event]()
    for commit in commits:
        row = _row_for(turn, facts, head, commit)
        head, rows = row.head, [*rows, row]
    turn.record(*rows)
    turn.say("build", f"read {plural(len(rounds), 'round')} back from {facts.node.branch}")
    return True


def _row_for(turn: Turn, facts: Facts, before: ev.Head, commit: Commit) -> ev.Round | ev.Moved:
    oid = commit.oid
    if made := as_round(commit):
        return ev.Round(_judged(turn, facts, before, commit, made), oid, made.role, made.completes)
    if is_move(commit):
        return ev.Moved(head_at(turn, facts, oid, commit.parents[1], before), oid)
    if is_stack(commit):
        return ev.Moved(head_at(turn, facts, oid, oid), oid)
    return round_after(turn, facts, before, oid, oid)


def _judged(
    turn: Turn, facts: Facts, before: ev.Head, commit: Commit, made: RoundCommit
) -> ev.Head:
    if len(commit.parents) == 3:  # from a pull request, which takes main as it comes in
        main = commit.parents[1]
        tree, _ = trees.apply(turn.repo, before.base, before.commit, onto=main)
        before = replace(before, base=main, tree=tree)
    return judged(
        turn, facts, before, head_at(turn, facts, commit.oid, before.base), made.role, made.leave
    )
