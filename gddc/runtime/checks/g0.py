"""The part of g0 that runs commands: `setup` and `[g2]` must be able to start on main."""

from gddc.host.files import remove
from gddc.host.git import GitError
from gddc.host.jobs import log_tail
from gddc.host.locks import LockKind
from gddc.model.base import digest
from gddc.model.errors import GddcError
from gddc.model.node import Check
from gddc.model.plan import Gate
from gddc.model.text import indented
from gddc.runtime.checks import startup
from gddc.runtime.checks.checking import fence_error, run_on
from gddc.runtime.jobs.job import CheckOutcome
from gddc.runtime.jobs.runners import runner_of
from gddc.runtime.turn import Turn
from gddc.state.decide.blame import SETUP
from gddc.state.ledger.events import Probed
from gddc.state.ledger.storage import OvertakenError
from gddc.state.query.probes import probe_key, probes_of

_SIGNING = "signing"


class NotReadyError(GddcError):
    pass


def probe(turn: Turn) -> None:
    """Runs before an agent is paid. What has started once is not probed again."""
    graph, rules = turn.node.graph, turn.rules
    setup = [Check("setup", "")] if rules.worktree.setup or rules.worktree.copy else []
    if rules.sandbox.mode == "on" and not runner_of(turn).is_remote:
        _require_visible_programs(turn)
        setup += startup.path_checks(turn.repo.top)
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
        if known := turn.run.failed_probes.get(known_failure):
            raise known
        try:
            red = _probe_on_main(turn, due)
        except OvertakenError:
            raise
        except GddcError as error:
            turn.run.failed_probes[known_failure] = failure = NotReadyError(str(error))
            raise failure from error
    also = f"; red there: {red}" if red else ""
    turn.run.say(f"{graph}:g0", f"the checks start on {turn.work.main}{also}")


def _require_visible_programs(turn: Turn) -> None:
    checks = (*turn.recipe.g2, *turn.recipe.g3, *turn.node.checks)
    commands = [turn.rules.worktree.setup, *(check.command for check in checks)]
    names = {(turn.node.graph, name) for name in startup.programs_in(commands)}
    if names <= turn.run.visible_programs:
        return
    if hidden := startup.hidden_program(turn.site, (name for _, name in names)):
        raise NotReadyError(hidden)
    turn.run.visible_programs |= names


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
    main, keys = turn.work.main_tip(), [probe_key(turn.rules, each) for each in checks]
    listed: list[tuple[Gate, Check]] = [("g2", Check(c.name, c.command or "true")) for c in checks]
    outcomes = run_on(turn, main, listed, f"g0-{digest(keys, turn.repo.tree_of(main))[:12]}")
    for key, outcome in zip(keys, outcomes, strict=False):
        _require_a_start(turn, outcome)
        turn.ledger.append(
            turn.node.graph,
            Probed(key, outcome.order.check.name, outcome.exit.ok, outcome.fence.hindrances),
        )
    return ", ".join(each.order.check.name for each in outcomes if not each.exit.ok)


def _require_a_start(turn: Turn, ran: CheckOutcome) -> None:
    check, job, main = ran.order.check, turn.folder(ran.folder), turn.work.main
    tail = indented(log_tail(job, 10))
    cannot_start, fenced = startup.could_not_start(ran.exit), fence_error(turn, ran)
    lacks_a_folder = check.name == startup.ON_PATH and not ran.exit.ok
    if fenced or cannot_start or lacks_a_folder:
        for each in turn.folder("").glob("g0-*[0-9]"):  # or the next run would adopt them
            remove(each)
    if fenced:
        raise fenced
    if ran.folder == SETUP:
        raise GddcError(f"[worktree] setup fails on {main}:\n{tail}")
    if lacks_a_folder:
        raise GddcError(startup.missing_folder(turn.site, check))
    if cannot_start:
        raise GddcError(
            f"the check `{check.name}` cannot start on {main}. Install what it needs, or add "
            f"that to [worktree] setup:\n{tail}"
        )
