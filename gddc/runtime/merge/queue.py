"""The merge queue: the only place where main moves, here or on the remote."""

import time
from contextlib import suppress

from gddc.host import branches
from gddc.host.git import GitError
from gddc.host.remote import StalledError
from gddc.host.repo import Repo
from gddc.model.errors import GddcError, NotYetError
from gddc.model.plan import PlannedNode
from gddc.runtime.branch import keeping
from gddc.runtime.merge import remotes
from gddc.runtime.run import Run
from gddc.runtime.turn import Turn
from gddc.state.decide.facts import Facts
from gddc.state.ledger import events as ev
from gddc.state.ledger.storage import Ledger
from gddc.state.query.readiness import diverged
from gddc.state.query.work_repo import WorkRepo

MOST_MOVES = 3


def count_a_move(turn: Turn) -> None:
    """Notes that main has moved under a revert or a push, and gives up if that goes on."""
    if turn.moves >= MOST_MOVES:
        raise NotYetError(keeps_moving(turn.work))
    turn.moves += 1


def keeps_moving(work: WorkRepo) -> str:
    often = f"{work.main} moved {MOST_MOVES} times while the node was checked"
    return f"{often}. The next run tries again."


def enter(turn: Turn) -> None:
    turn.enter_queue()
    clear_up(turn.ledger, turn.work.subject, turn.repo)


def clear_up(ledger: Ledger, subject: str, repo: Repo) -> None:
    """Undoes a move of main that a kill cut short. Whoever next enters the queue does it."""
    cut_short = ledger.latest(subject, ev.MainMoving, ev.MainMoved)
    if isinstance(cut_short, ev.MainMoving):
        branches.undo_half_move(repo, cut_short.branch, cut_short.old, cut_short.new, cut_short.at)
        ledger.append(subject, ev.MainMoved())


def move_main(
    turn: Turn, node: PlannedNode, intent: ev.Landing | ev.Reverting, old: str, after: int
) -> bool:
    """Moves main, unless it has left `old`. `after` is the node's row count when it was judged."""
    keeping.secure(turn.project, node, [intent])
    if turn.work.pushes:
        return _move_both(turn, node.key, intent, old, after)
    work, key = turn.work, node.key
    moving = ev.MainMoving(work.main, old, intent.commit, time.time())
    turn.ledger.append_all([(key, intent), (work.subject, moving)], after={key: after})
    try:
        moved = old == intent.commit or branches.move(turn.repo, work.main, old, intent.commit)
    except GddcError:
        turn.ledger.append_all([(key, ev.Abandoned()), (work.subject, ev.MainMoved())])
        raise
    turn.ledger.append_all([(key, _result(intent, moved)), (work.subject, ev.MainMoved())])
    return moved


def _move_both(
    turn: Turn, key: str, intent: ev.Landing | ev.Reverting, old: str, after: int
) -> bool:
    """The remote decides. Until this main has followed it, the intent stays open."""
    work = turn.work
    if work.main_tip() != old:
        return False
    turn.ledger.append(key, intent, after=after)
    try:
        pushed = push_main(turn, intent.commit)
    except GddcError:
        turn.ledger.append(key, ev.Abandoned())
        raise
    if not pushed:
        turn.ledger.append(key, ev.Abandoned())
    follow_remote(turn.run, work)
    if pushed:
        turn.ledger.append(key, _result(intent, True), ev.Pushed())
    return pushed


def push_main(turn: Turn, commit: str) -> bool:
    """Pushes the commit as main. False if someone else has pushed first."""
    work, repo = turn.work, turn.repo
    try:
        remotes.push(turn.run, work, commit, f"refs/heads/{work.main}")
    except GddcError as refusal:
        before = repo.ref(work.remote_main)
        with suppress(GddcError):
            remotes.fetch_main(turn.run, work)
        theirs = repo.ref(work.remote_main)
        if theirs and repo.is_ancestor(commit, theirs):
            return True
        if theirs is None or theirs == before or repo.is_ancestor(theirs, commit):
            raise refusal from None
        return False
    if not ((known := repo.ref(work.remote_main)) and repo.is_ancestor(commit, known)):
        repo.set_ref(work.remote_main, commit)  # git does that only if it fetches the branch
    return True


def take_in_pushes(turn: Turn) -> bool:
    """Whether main has moved. If the remote cannot be asked, the push that follows says so."""
    if not turn.work.pushes:
        return False
    with suppress(GitError, StalledError):
        remotes.fetch_main(turn.run, turn.work)
    return follow_remote(turn.run, turn.work)


def follow_remote(run: Run, work: WorkRepo) -> bool:
    """Fast-forwards main to what was fetched, inside the queue. Whether it moved."""
    ours, theirs = work.main_tip(), work.repo.ref(work.remote_main)
    if work.has_diverged():
        raise GddcError(diverged(work))
    if theirs is None or work.repo.is_ancestor(theirs, ours):
        return False
    follow(run.project.ledger, work.subject, work.repo, work.main, ours, theirs)
    if work.has_diverged():  # its owner has committed just now
        raise GddcError(diverged(work))
    root = run.project.root_repo
    if root and root.repo.git_dir == work.repo.git_dir and root.changed_sources(ours, theirs):
        run.has_new_sources = True
    return True


def follow(ledger: Ledger, subject: str, repo: Repo, branch: str, old: str, new: str) -> None:
    """The rows explain the move."""
    ledger.append(subject, ev.MainMoving(branch, old, new, time.time()))
    try:
        branches.move(repo, branch, old, new)
    finally:
        ledger.append(subject, ev.MainMoved())


def settle(turn: Turn, facts: Facts) -> None:
    intent, work = facts.history.main.moving, turn.work
    assert intent
    if work.pushes and not turn.repo.is_ancestor(intent.commit, work.main_tip()):
        remotes.fetch_main(turn.run, work)
        follow_remote(turn.run, work)
    reached = turn.repo.is_ancestor(intent.commit, work.main_tip())
    turn.ledger.append(facts.node.key, _result(intent, reached))
    if reached:
        turn.say("merge", f"an earlier run put {intent.commit[:10]} on {work.main}")


def _result(intent: ev.Landing | ev.Reverting, reached: bool) -> ev.Event:
    if not reached:
        return ev.Abandoned()
    return (ev.Landed if isinstance(intent, ev.Landing) else ev.Reverted)(intent.commit)
