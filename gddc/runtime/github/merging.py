"""Merges the pull request that is out, once its checks allow."""

from gddc.model.errors import GddcError, NotYetError
from gddc.model.text import some
from gddc.runtime import remotes
from gddc.runtime.github import ci, hosting
from gddc.runtime.turn import Turn
from gddc.state import events as ev
from gddc.state.situation import Situation

_PROTECTED, _HEAD_HAS_MOVED = 405, 409


def merge(turn: Turn, s: Situation, message: str) -> str | None:
    """Gives the commit that GitHub made, or None if a new row says what comes instead.

    If the run is killed here, the next one sees the merge.
    """
    pull = s.history.pull
    assert pull
    with hosting.github(turn) as github:
        verdict = ci.before_merge(turn, s, github)
        if verdict.red:
            _record_red(turn, s, verdict.red)
            return None
        if verdict.wait:
            raise _not_yet(pull, verdict.wait)
        try:
            merged = github.merge(pull.number, pull.commit, message)
        except GddcError as error:
            error.args = (f"{pull.url} is not merged. {error}",)
            if getattr(error, "status", 0) in (_PROTECTED, _HEAD_HAS_MOVED):
                raise NotYetError(str(error)) from None
            raise
    remotes.fetch_main(turn.run, turn.work)
    return merged


def _record_red(turn: Turn, s: Situation, red: ev.CheckedOnGitHub) -> None:
    """`s` may be another node than the turn's, when that reverts several. No Builder mends one."""
    proposal, reason = s.history.proposal, f"red on GitHub in {some(red.names)}"
    if proposal and proposal.reverts:
        parked = ev.Parked("merge", f"its revert is {reason}", red.output)
        turn.ledger.append(s.node.key, parked)
    else:
        turn.record(red)
    turn.run.say(f"{s.node.key}:merge", reason)


def _not_yet(pull: ev.Proposed, why: str) -> NotYetError:
    return NotYetError(f"{pull.url} is not merged yet: {why}.")
