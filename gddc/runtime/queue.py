"""The merge queue: the only place where main moves."""

import time

from gddc.host import branches
from gddc.host.git import GitError
from gddc.host.repo import Repo
from gddc.model.errors import GddcError
from gddc.model.plan import Gate, PlannedNode
from gddc.model.text import one_line
from gddc.runtime import keeping
from gddc.runtime.turn import Turn
from gddc.state import events as ev
from gddc.state.ledger import Ledger
from gddc.state.situation import Situation

_MOST_MOVES = 3


def count_a_move(turn: Turn) -> None:
    """Main is no longer where the node was checked."""
    if turn.moves >= _MOST_MOVES:
        raise GddcError(
            f"{turn.work.main} moved {turn.moves} times while the node was checked. "
            "The next run tries again."
        )
    turn.moves += 1


def enter(turn: Turn) -> None:
    """Whoever enters first after a kill clears up the move that it cut short."""
    turn.enter_queue()
    subject = turn.work.subject
    cut_short = turn.ledger.latest(subject, ev.MainMoving, ev.MainMoved)
    if isinstance(cut_short, ev.MainMoving):
        branches.undo_half_move(
            turn.repo, cut_short.branch, cut_short.old, cut_short.new, cut_short.at
        )
        turn.ledger.append(subject, ev.MainMoved())


def move_main(
    turn: Turn, node: PlannedNode, intent: ev.Landing | ev.Reverting, old: str, after: int
) -> bool:
    """False if main is no longer at `old`. `after` is the node's row count when judged."""
    work, key = turn.work, node.key
    keeping.secure(turn.project, node, [intent])
    moving = ev.MainMoving(work.main, old, intent.commit, time.time())
    turn.ledger.append_all([(key, intent), (work.subject, moving)], after={key: after})
    try:
        moved = old == intent.commit or branches.move(turn.repo, work.main, old, intent.commit)
    except GddcError:
        turn.ledger.append_all([(key, ev.Abandoned()), (work.subject, ev.MainMoved())])
        raise
    turn.ledger.append_all([(key, _result(intent, moved)), (work.subject, ev.MainMoved())])
    return moved


def follow(ledger: Ledger, subject: str, repo: Repo, branch: str, old: str, new: str) -> None:
    """Fast-forwards to the remote's commit, inside the queue. The rows explain the move."""
    ledger.append(subject, ev.MainMoving(branch, old, new, time.time()))
    try:
        branches.move(repo, branch, old, new)
    finally:
        ledger.append(subject, ev.MainMoved())


def settle(turn: Turn, s: Situation) -> None:
    intent = s.history.moving_main
    assert intent
    reached = turn.repo.is_ancestor(intent.commit, turn.work.main_tip())
    turn.ledger.append(s.node.key, _result(intent, reached))
    if reached:
        turn.say("merge", f"an earlier run put {intent.commit[:10]} on {turn.work.main}")


def _result(intent: ev.Landing | ev.Reverting, reached: bool) -> ev.Event:
    if not reached:
        return ev.Abandoned()
    return (
        ev.Landed(intent.commit) if isinstance(intent, ev.Landing) else ev.Reverted(intent.commit)
    )


def push(turn: Turn, s: Situation, gate: Gate) -> None:
    main, git, released = turn.work.main, turn.repo.git, s.history.released
    remote = turn.work.remote
    refs = [] if turn.work.by_pull_request else [f"refs/heads/{main}"]
    refs += [f"refs/tags/{released.version}"] if released and released.version else []
    if not refs:
        turn.record(ev.Pushed())
        return
    with turn.wait_for("push", turn.work.lock_name):
        try:
            git.raw("push", "--quiet", "--no-follow-tags", "--", remote, *refs)
        except GitError as error:
            raise GddcError(
                f"{remote} refused the push of {main}: {one_line(error.stderr)}"
            ) from None
    turn.record(ev.Pushed())
    turn.say(gate, f"pushed {main} to {remote}")
