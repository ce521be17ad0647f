"""The gates that put work where others use it: pre, merge and release."""

from gddc.model.base import digest
from gddc.model.plan import Gate
from gddc.state.situation import Situation
from gddc.state.steps import Decision, DeployPre, Merge, Push, Release, Revert, Stop, waits_for


def pre(s: Situation) -> Decision:
    """A clean move onto a newer main does not repeat it: `release` does, for main's tip."""
    done = s.history.pre
    if done and (done.steps, done.round) == (pre_steps(s), s.history.rounds):
        return None
    return DeployPre("pre")


def pre_steps(s: Situation) -> str:
    steps = s.rules.release
    return digest(steps.build, steps.deploy_pre, steps.tests_pre, steps.demo)


def merge(s: Situation) -> Decision:
    if s.history.landed_round != s.history.rounds:
        return waits_for(s.open_dependencies, "merge") if s.open_dependencies else Merge("merge")
    return _push(s, "merge")


def release(s: Situation) -> Decision:
    return _push(s, "release") if s.history.released else Release("release")


def taken_back(s: Situation) -> Decision:
    """A blocked or rolled-back node leaves main, and then stays as it is until a retry."""
    retry = f'gddc review {s.node.key} retry --note "..."'
    if s.history.rolled_back:
        stop = Stop("rolled-back", "release", s.history.rolled_back.reason, retry)
    elif s.history.answers and (answer := s.answer) and answer.answer == "block":
        note = f": {answer.note}" if answer.note else ""
        stop = Stop("rejected", "human-review", f"blocked by {answer.by}{note}", retry)
    else:
        return None
    assert stop.gate
    return Revert(stop.gate) if s.history.on_main else _push(s, stop.gate) or stop


def _push(s: Situation, gate: Gate) -> Decision:
    return Push(gate) if s.rules.push_main and s.history.unpushed else None
