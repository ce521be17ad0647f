"""Has the checks of g2 and g3 run, and records their results."""

from gddc.host.jobs import log_tail
from gddc.model.node import Check
from gddc.model.plan import Gate
from gddc.model.text import plural
from gddc.runtime.checks.scope import objections
from gddc.runtime.jobs.check_job import SETUP, Due, Ran, execute, still_to_run
from gddc.runtime.turn import Turn
from gddc.runtime.workers import remote_of
from gddc.state.decide.checks import check_key, checks_of
from gddc.state.decide.facts import Facts
from gddc.state.decide.steps import RunCheck
from gddc.state.ledger.events import Checked, Head
from gddc.state.query.progress import history_of

_MOST_OBJECTIONS = 100


def check_scope(turn: Turn, facts: Facts, key: str) -> None:
    found = objections(turn, facts)
    if len(found) > _MOST_OBJECTIONS:
        found[_MOST_OBJECTIONS:] = [f"and {plural(len(found) - _MOST_OBJECTIONS, 'more')}"]
    turn.record(Checked("g2", "scope", key, not found, output="\n".join(found)))
    turn.say("g2", f"scope is red: {found[0]}" if found else "scope passed")


def check_command(turn: Turn, facts: Facts, step: RunCheck) -> None:
    head, number, listed = facts.head, facts.history.checks.count, checks_of(facts)
    if (remote := remote_of(turn)) is None:
        _run_last(turn, listed[: listed.index((step.gate, step.check)) + 1], head, number)
        return
    # A worker's checkout is always new, so what has passed runs again before what has not.
    keys = [check_key(gate, check, head.landing) for gate, check in listed]
    last = max(at for at, key in enumerate(keys) if key not in facts.history.checks.results)
    left: dict[str, Due] = {}
    for key, (gate, check) in zip(keys[: last + 1], listed, strict=False):
        left.setdefault(key, _due(gate, check, head, number + len(left)))
    with remote.checks(head, list(left.values())) as ran:
        _record(turn, head, list(zip(left.values(), ran, strict=False)))


def first_red(turn: Turn, facts: Facts, head: Head) -> Checked | None:
    """Judges a tree for main that is no node's work, by `[g2]` and `[g3]`."""
    g2, g3 = facts.recipe.g2, facts.recipe.g3
    if facts.node.kind == "Spike" and turn.work.pushes:  # it has no checks, but what is pushed does
        g2 = tuple(Check(*each) for each in facts.rules.g2.items())
        g3 = tuple(Check(n, c) for n, c in facts.rules.g3.items() if not n.startswith("mutation"))
    listed: list[tuple[Gate, Check]] = [("g2", check) for check in g2]
    listed += [("g3", check) for check in g3]
    for count, (gate, check) in enumerate(listed, 1):
        history = history_of(turn.project, turn.node.subject)
        known = history.checks.results.get(check_key(gate, check, head.landing))
        if not (known and known.ok):
            result = _run_last(turn, listed[:count], head, history.checks.count)
            if not result.ok:
                return result
    return None


def _run_last(turn: Turn, listed: list[tuple[Gate, Check]], head: Head, number: int) -> Checked:
    """It may use what the others built, so those that its checkout has not seen run first."""
    for offset, (gate, check) in enumerate(still_to_run(turn, listed, head)):
        due = _due(gate, check, head, number + offset)
        [result] = _record(turn, head, [(due, execute(turn, due, head))])
        if not result.ok:
            break
    return result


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
