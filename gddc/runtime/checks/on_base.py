"""Runs a red check without the work. If it is red there too, the node waits and nobody is paid."""

import time
from functools import partial

from gddc.host.jobs import log_tail
from gddc.host.locks import LockKind
from gddc.model.base import digest
from gddc.model.errors import RedBaseError
from gddc.model.node import Check
from gddc.model.text import some
from gddc.runtime.checks.checking import run_on
from gddc.runtime.run import Failure
from gddc.runtime.turn import Turn
from gddc.state.decide.blame import SETUP, is_meant_to_be_red_on_main
from gddc.state.decide.checks import checks_of
from gddc.state.decide.facts import Facts
from gddc.state.decide.steps import TryOnBase
from gddc.state.ledger import events as ev
from gddc.state.query.probes import note_green, was_ever_green


def try_on_base(turn: Turn, facts: Facts, step: TryOnBase) -> None:
    history, work = facts.history, turn.work
    red, before = history.checks.results[step.key], history.checks.on_base.get(step.key)
    row = partial(ev.TriedOnBase, step.key, red.name)
    stack = history.work.stack_under(facts.head)
    has_main_moved = work.main_tip() != (
        turn.repo.commit_of(f"{stack.base}^") if stack else facts.head.base
    )
    if before and has_main_moved:
        turn.record(row("outdated"))
    elif (failure := _failure_on_base(turn, facts, step, red.name == SETUP)) is None:
        # A registry may have been down for just the two tries, so `setup` gets another.
        may_have_passed = red.name == SETUP and step.key not in history.checks.recovered
        turn.record(row("recovered" if before or may_have_passed else "green"))
    elif has_main_moved:
        turn.record(row("outdated"))
    elif before is None:
        is_new = failure.name != SETUP and not was_ever_green(turn.project, facts.node, step.check)
        turn.record(row("never-green" if is_new else "red"))
    else:
        what = "[worktree] setup fails" if failure.name == SETUP else f"`{failure.name}` is red"
        where = work.main + f" with {some(history.work.built_on)}" * bool(stack)
        raise RedBaseError(what, where, failure.output)


def _failure_on_base(turn: Turn, facts: Facts, step: TryOnBase, only_setup: bool) -> Failure | None:
    """What fails there, with the end of its output. Nodes on one base share a failure."""
    base, listed = facts.head.base, checks_of(facts)
    earlier = listed[: listed.index((step.gate, step.check))]  # it may need what they build
    due = [each for each in earlier if not is_meant_to_be_red_on_main(facts, each[1])]
    due = [("g2", Check(SETUP, "true"))] if only_setup else [*due, (step.gate, step.check)]
    key = digest(facts.node.graph, turn.repo.tree_of(base), due[-1])
    with turn.wait_for(LockKind.G0, facts.node.graph):
        if known := turn.run.red_bases.get(key):
            return known
        # The name follows from the ledger, so a run finds the checks that a killed one began.
        jobs = f"g0-base-{facts.history.length}-{digest(key, due)[:12]}"
        for number in range(2):  # the base can flake too
            ran = run_on(turn, base, due, f"{jobs}-{number}")[-1]
            if ran.exit.ok:
                break
        name = SETUP if ran.folder == SETUP else step.check.name
        turn.say(step.gate, f"{name} {'passes' if ran.exit.ok else 'is red too'} without the work")
        if not ran.exit.ok:
            turn.run.red_bases[key] = Failure(name, log_tail(turn.folder(ran.folder), 5))
            for folder in list(turn.folder("").glob(f"{jobs}-*")):  # the next run must look again
                folder.rename(folder.with_name(f"g0-base-{time.time_ns()}"))
        elif not only_setup:
            note_green(turn.project, facts.node, step.check)
        return turn.run.red_bases.get(key)
