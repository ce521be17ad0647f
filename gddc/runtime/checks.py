"""Has the checks of g2 and g3 run, and records their results."""

from gddc.host.jobs import log_tail
from gddc.model.node import Check
from gddc.model.plan import Gate
from gddc.model.text import plural
from gddc.runtime.check_job import SETUP, Due, Ran, execute
from gddc.runtime.scope import objections
from gddc.runtime.turn import Turn
from gddc.runtime.workers import remote_of
from gddc.state.checks import check_key, checks_of
from gddc.state.events import Checked, Head
from gddc.state.situation import Situation
from gddc.state.steps import RunCheck

_MOST_OBJECTIONS = 100


def check_scope(turn: Turn, s: Situation, key: str) -> None:
    found = objections(turn, s)
    if len(found) > _MOST_OBJECTIONS:
        found[_MOST_OBJECTIONS:] = [f"and {plural(len(found) - _MOST_OBJECTIONS, 'more')}"]
    turn.record(Checked("g2", "scope", key, not found, output="\n".join(found)))
    turn.say("g2", f"scope is red: {found[0]}" if found else "scope passed")


def check_command(turn: Turn, s: Situation, step: RunCheck) -> None:
    head, number = s.head, s.history.checks_run
    if (remote := remote_of(turn)) is None:
        run_check(turn, step.gate, step.check, head, number)
        return
    left: dict[str, Due] = {}
    for gate, check in checks_of(s):
        if (key := check_key(gate, check, head.landing)) not in s.history.checks:
            left.setdefault(key, _due(gate, check, head, number + len(left)))
    with remote.checks(head, list(left.values())) as ran:
        _record(turn, head, list(zip(left.values(), ran, strict=False)))


def run_check(turn: Turn, gate: Gate, check: Check, head: Head, number: int) -> Checked:
    due = _due(gate, check, head, number)
    return _record(turn, head, [(due, execute(turn, due, head))])[0]


def _due(gate: Gate, check: Check, head: Head, number: int) -> Due:
    """The job's name follows from the ledger, so a run finds the check that a killed one began."""
    return Due(gate, check, f"check-{number + 1:03}-{check_key(gate, check, head.landing)[:12]}")


def _record(turn: Turn, head: Head, done: list[tuple[Due, Ran]]) -> list[Checked]:
    results = [_result(turn, head, due, ran) for due, ran in done]
    turn.record(*results)
    for result, (_, ran) in zip(results, done, strict=True):
        red = "ran out of time" if result.timed_out else f"is red (exit {ran.exit.code})"
        turn.say(result.gate, f"{result.name} {'passed' if result.ok else red}")
    return results


def _result(turn: Turn, head: Head, due: Due, ran: Ran) -> Checked:
    check = Check(SETUP, turn.rules.worktree.setup) if ran.job == SETUP else due.check
    return Checked(
        due.gate,
        check.name,
        check_key(due.gate, due.check, head.landing),
        ran.exit.ok,
        check.command,
        "" if ran.exit.ok else log_tail(turn.job(ran.job)),
        ran.job,
        ran.exit.how == "timeout",
        ran.secret,
    )
