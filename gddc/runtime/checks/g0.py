"""The part of g0 that runs commands: `setup` and `[g2]` must be able to start on main."""

from msgspec.structs import replace

from gddc.host.files import remove
from gddc.host.git import GitError
from gddc.host.jobs import log_tail
from gddc.host.locks import LockKind
from gddc.model.base import digest
from gddc.model.errors import GddcError
from gddc.model.node import Check
from gddc.model.text import indented
from gddc.runtime.checks.checking import order_for
from gddc.runtime.jobs.job import CheckOutcome, Job
from gddc.runtime.jobs.runners import runner_of
from gddc.runtime.jobs.workspace import SETUP
from gddc.runtime.turn import Turn
from gddc.state.ledger.events import Head, Probed
from gddc.state.ledger.storage import OvertakenError
from gddc.state.query.probes import probe_key, probes_of

_CANNOT_START = (126, 127)
_SIGNING = "signing"


class NotReadyError(GddcError):
    pass


def probe(turn: Turn) -> None:
    """Runs before an agent is paid. What has started once is not probed again."""
    graph, rules = turn.node.graph, turn.rules
    setup = [Check("setup", "")] if rules.worktree.setup or rules.worktree.copy else []
    with turn.wait_for(LockKind.G0, graph):
        done = probes_of(turn.project, graph)
        if turn.repo.signs and _SIGNING not in done:
            _probe_signing(turn)
        listed = [*setup, *turn.recipe.g2]
        new = [check for check in listed if probe_key(rules, check) not in done]
        if not new:
            return
        due = listed[: listed.index(new[-1]) + 1]  # it may need what an earlier one builds
        known_failure = digest(graph, new[0])
        if known_failure in turn.run.failed_probes:
            raise NotReadyError(turn.run.failed_probes[known_failure])
        try:
            red = _probe_on_main(turn, due)
        except OvertakenError:
            raise
        except GddcError as error:
            turn.run.failed_probes[known_failure] = str(error)
            raise NotReadyError(str(error)) from None
    also = f"; red there: {red}" if red else ""
    turn.run.say(f"{graph}:g0", f"the checks start on {turn.work.main}{also}")


def _probe_signing(turn: Turn) -> None:
    try:
        turn.repo.commit(turn.repo.tree_of(turn.work.main_tip()), [], "A trial", for_main=True)
    except GitError as error:
        raise NotReadyError(
            f"commit.gpgSign is on, and {error}. Make the key usable with no prompt, or turn "
            "that off for this repo."
        ) from None
    turn.ledger.append(turn.node.graph, Probed(_SIGNING, _SIGNING, True))


def _probe_on_main(turn: Turn, checks: list[Check]) -> str:
    """Gives the names of those that start, and are red."""
    main, site = turn.work.main_tip(), turn.site
    tree, keys = turn.repo.tree_of(main), [probe_key(turn.rules, each) for each in checks]
    head, name = Head(main, main, tree, tree), f"g0-{digest(keys, tree)[:12]}"
    orders = (order_for(site, "g2", Check(c.name, c.command or "true"), head) for c in checks)
    named = tuple(replace(order, folder=f"{name}-{at}") for at, order in enumerate(orders))
    try:
        job = Job(site.terms, head, checks=named, stops_at_red=False)
        outcomes = [each for some in runner_of(turn).run_checks(job) for each in some]
    finally:
        site.for_checks().delete()
    if not outcomes:  # it was lost or stopped, so the next step must be asked for anew
        raise OvertakenError(turn.node.key)
    for key, outcome in zip(keys, outcomes, strict=False):
        _require_a_start(turn, outcome)
        turn.ledger.append(turn.node.graph, Probed(key, outcome.order.check.name, outcome.exit.ok))
    return ", ".join(each.order.check.name for each in outcomes if not each.exit.ok)


def _require_a_start(turn: Turn, ran: CheckOutcome) -> None:
    check, job, main = ran.order.check, turn.folder(ran.folder), turn.work.main
    tail = indented(log_tail(job, 10))
    if ran.folder == SETUP:
        raise GddcError(f"[worktree] setup fails on {main}:\n{tail}")
    if ran.exit.how == "exited" and ran.exit.code in _CANNOT_START:
        for each in turn.folder("").glob("g0-*"):  # or the next run would adopt them
            remove(each)
        raise GddcError(
            f"the check `{check.name}` cannot start on {main}. Install what it needs, or add "
            f"that to [worktree] setup:\n{tail}"
        )
