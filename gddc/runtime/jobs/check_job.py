"""The part of a check that happens where it runs: a clean checkout in which no agent writes."""

from msgspec.structs import replace

from gddc.host import trees
from gddc.host.files import remove
from gddc.host.jobs import Exit, exit_of
from gddc.model.base import Frozen
from gddc.model.node import Check
from gddc.model.plan import Gate
from gddc.runtime.jobs import workspace
from gddc.runtime.sandbox.confinement import Purpose, run_shell
from gddc.runtime.turn import Turn
from gddc.state.decide.checks import check_key, sees_hidden
from gddc.state.ledger.events import Head

SETUP = "setup"


class Due(Frozen):
    gate: Gate
    check: Check
    job: str


class Ran(Frozen):
    exit: Exit
    job: str
    """The check's own, or `SETUP` if that failed first."""
    secret: bool = False


def is_secret(turn: Turn, gate: Gate, check: Check, head: Head) -> bool:
    examples = turn.rules.acceptance.hidden
    return sees_hidden(gate, check) and bool(trees.entry(turn.repo, head.landing, examples))


def still_to_run(
    turn: Turn, listed: list[tuple[Gate, Check]], head: Head
) -> list[tuple[Gate, Check]]:
    """The last of these checks, after the others whose output its checkout lacks."""
    *earlier, last = listed
    if not earlier:
        return listed
    plain = [each for each in earlier if not is_secret(turn, *each, head)]
    secret = (
        [each for each in earlier if each not in plain] if is_secret(turn, *last, head) else None
    )

    def missing(checks: list[tuple[Gate, Check]], with_hidden: bool) -> list[tuple[Gate, Check]]:
        place = workspace.checks_checkout(turn, with_hidden=with_hidden)
        mark = place.mark if place.holds(head.landing) else None
        passed = mark.checks if mark and workspace.is_prepared(turn, mark) else ()
        return [each for each in checks if check_key(*each, head.landing) not in passed]

    # A checkout that has seen the hidden examples is reset before any plain check.
    if secret is not None and not missing(plain, with_hidden=True):
        return [*missing(secret, with_hidden=True), last]
    return [*missing(plain, with_hidden=False), *(secret or ()), last]


def execute(turn: Turn, due: Due, head: Head) -> Ran:
    job, secret = turn.job(due.job), is_secret(turn, due.gate, due.check, head)
    ended = exit_of(job)
    place = workspace.checks_checkout(turn, with_hidden=secret)
    if not ended.ran_its_course:
        remove(job)
        if failed := _prepare(turn, head, secret):
            return Ran(failed, SETUP)
        purpose: Purpose = "hidden-check" if secret else "check"
        title = f"{due.gate} {due.check.name}"
        ended = run_shell(turn, job, due.check.command, place, purpose, title=title)
    if ended.ok and place.holds(head.landing) and (mark := place.mark):
        key = check_key(due.gate, due.check, head.landing)
        place.set_mark(replace(mark, checks=(*mark.checks, key)))
    return Ran(ended, due.job, secret)


def _prepare(turn: Turn, head: Head, secret: bool) -> Exit | None:
    """What one check builds stays for the next. What it does to tracked files does not."""
    tree, commit = head.landing, head.commit
    if tree != head.tree:
        commit = turn.repo.commit(tree, [commit], "Add the changelog line")
    place = workspace.checks_checkout(turn, with_hidden=secret)
    is_used = place.holds(tree) and workspace.is_prepared(turn, place.mark)
    if not (secret and is_used):
        # Setup shares a package cache, so it runs before the hidden examples are put in.
        plain = workspace.checks_checkout(turn)
        if failed := workspace.prepare(
            turn, plain, tree, commit, head.base, "check", turn.job(SETUP)
        ):
            return failed
        if secret and (mark := plain.mark):
            place.set_mark(replace(mark, hidden=""))
    if is_used or secret:
        place.restore(tree)
    place.link(commit, turn.work.main_names, head.base)
    return None
