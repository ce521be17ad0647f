"""Runs the checks of g2 and g3, in a clean checkout where no agent writes."""

from msgspec.structs import replace

from gddc.host import trees
from gddc.host.files import remove
from gddc.host.jobs import Exit, exit_of, log_tail
from gddc.model.node import Check
from gddc.model.plan import Gate
from gddc.model.text import plural
from gddc.runtime import workspace
from gddc.runtime.confinement import run_shell
from gddc.runtime.scope import objections
from gddc.runtime.turn import Turn
from gddc.state.events import Checked, Head
from gddc.state.gates.checking import check_key, sees_hidden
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
    run_check(turn, step.gate, step.check, s.head, s.history.checks_run)


def run_check(turn: Turn, gate: Gate, check: Check, head: Head, number: int) -> Checked:
    """The job's name follows from the ledger, so a run finds the check that a killed one began."""
    key = check_key(gate, check, head.landing)
    job = turn.job(f"check-{number + 1:03}-{key[:12]}")
    examples = turn.rules.acceptance.hidden
    secret = sees_hidden(gate, check) and bool(trees.entry(turn.repo, head.landing, examples))
    ended = exit_of(job)
    if not ended.ran_its_course:
        remove(job)
        if failed := _prepare(turn, head, secret):
            job, ended, secret = turn.job("setup"), failed, False
            check = Check("setup", turn.rules.worktree.setup)
        else:
            place = workspace.checks_checkout(turn, with_hidden=secret)
            ended = run_shell(
                turn, job, check.command, place, "hidden-check" if secret else "check"
            )
    output = "" if ended.ok else log_tail(job)
    result = Checked(
        gate,
        check.name,
        key,
        ended.ok,
        check.command,
        output,
        job.name,
        ended.how == "timeout",
        secret,
    )
    turn.record(result)
    outcome = (
        "passed"
        if ended.ok
        else "ran out of time"
        if result.timed_out
        else f"is red (exit {ended.code})"
    )
    turn.say(gate, f"{check.name} {outcome}")
    return result


def _prepare(turn: Turn, head: Head, secret: bool) -> Exit | None:
    """What one check builds stays for the next. What it does to tracked files does not."""
    tree, commit = head.landing, head.commit
    if tree != head.tree:
        commit = turn.repo.commit(tree, [commit], "Add the changelog line")
    place = workspace.checks_checkout(turn, with_hidden=secret)
    if not (secret and place.holds(tree)):
        # Setup shares a package cache, so it runs before the hidden examples are put in.
        plain = workspace.checks_checkout(turn)
        if failed := workspace.prepare(
            turn, plain, tree, commit, head.base, "check", turn.job("setup")
        ):
            return failed
        if secret and (mark := plain.mark):
            place.set_mark(replace(mark, hidden=""))
    place.restore(tree)
    place.link(commit, turn.work.main, head.base)
    return None
