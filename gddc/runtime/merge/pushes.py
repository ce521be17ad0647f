"""Pushes what did not reach the remote with a landing: a version's tag, or a merge by hand."""

from gddc.model.errors import GddcError
from gddc.model.plan import Gate
from gddc.model.text import indented
from gddc.runtime.checks.checking import first_red
from gddc.runtime.merge import queue, remotes
from gddc.runtime.turn import Turn
from gddc.state.decide.facts import Facts
from gddc.state.ledger import events as ev


def push(turn: Turn, facts: Facts, gate: Gate) -> None:
    work, released = turn.work, facts.history.release.released
    if work.pushes and not _main_is_pushed(turn, facts, gate):
        return
    if released and released.version:
        tag = f"refs/tags/{released.version}"
        remotes.push(turn.run, work, tag, tag)
        turn.say(gate, f"pushed {released.version} to {work.remote}")
    turn.record(ev.Pushed())


def require_green(turn: Turn, facts: Facts, tip: str) -> None:
    """Checks the tip of a push that is not a node's checked work, and refuses a red one."""
    work, tree = turn.work, turn.repo.tree_of(tip)
    head = ev.Head(tip, turn.repo.ref(work.remote_main) or tip, tree, tree)
    if red := first_red(turn, facts, head):
        raise GddcError(
            f"`{red.name}` is red on {work.main} as it would be pushed. Mend {work.main}, or push "
            f"it yourself.\n{indented(red.output[-1_000:])}"
        )


def _main_is_pushed(turn: Turn, facts: Facts, gate: Gate) -> bool:
    """Pushes main if need be. False if it has moved, so that the step must be asked for anew."""
    work = turn.work
    if _is_on_the_remote(turn, facts):
        return True
    if queue.take_in_pushes(turn):
        return False
    if _is_on_the_remote(turn, facts):
        return True
    tip = work.main_tip()
    require_green(turn, facts, tip)
    turn.require_fresh_plan()
    if not queue.push_main(turn, tip):
        queue.count_a_move(turn)
        return False
    turn.say(gate, f"pushed {work.main} to {work.remote}")
    return True


def _is_on_the_remote(turn: Turn, facts: Facts) -> bool:
    repo, work, on_main = turn.repo, turn.work, facts.history.main.landings
    theirs = repo.ref(work.remote_main)
    wanted = (work.main_tip(), *(landing.commit for landing in on_main[-1:]))
    return theirs is not None and any(repo.is_ancestor(commit, theirs) for commit in wanted)
