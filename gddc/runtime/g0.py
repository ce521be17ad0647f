"""The part of g0 that runs commands: `setup` and `[g2]` must be able to start on main."""

from gddc.host.checkout import Checkout
from gddc.host.files import remove
from gddc.host.git import GitError
from gddc.host.jobs import exit_of, log_tail
from gddc.model.base import digest
from gddc.model.errors import GddcError
from gddc.model.node import Check
from gddc.model.text import indented
from gddc.runtime import workspace
from gddc.runtime.confinement import run_shell
from gddc.runtime.turn import Turn
from gddc.state.events import Probed
from gddc.state.probes import probe_key, probes_of

_CANNOT_START = (126, 127)
_SIGNING = "signing"


class LackError(GddcError):
    pass


def probe(turn: Turn) -> None:
    """Runs before an agent is paid. What has started once is not probed again."""
    graph, rules = turn.node.graph, turn.rules
    setup = [Check("setup", "")] if rules.worktree.setup or rules.worktree.copy else []
    with turn.wait_for("g0", graph):
        done = probes_of(turn.project, graph)
        if turn.repo.signs and _SIGNING not in done:
            _probe_signing(turn)
        due = [check for check in (*setup, *turn.recipe.g2) if probe_key(rules, check) not in done]
        if not due:
            return
        known_failure = digest(graph, due[0])
        if known_failure in turn.run.failed_probes:
            raise LackError(turn.run.failed_probes[known_failure])
        place = workspace.checkout(turn, f".g0/{graph}")
        try:
            red = _probe_on_main(turn, place, due)
        except GddcError as error:
            turn.run.failed_probes[known_failure] = str(error)
            raise LackError(str(error)) from None
        finally:
            place.delete()
    turn.run.say(
        f"{graph}:g0", f"the checks start on {turn.work.main}{f'; red there: {red}' if red else ''}"
    )


def _probe_signing(turn: Turn) -> None:
    try:
        turn.repo.commit(turn.repo.tree_of(turn.work.main_tip()), [], "A trial", for_main=True)
    except GitError as error:
        raise LackError(
            f"commit.gpgSign is on, and {error}. Make the key usable with no prompt, or turn "
            "that off for this repo."
        ) from None
    turn.ledger.append(turn.node.graph, Probed(_SIGNING, _SIGNING, True))


def _probe_on_main(turn: Turn, place: Checkout, due: list[Check]) -> str:
    main = turn.work.main_tip()
    tree, job = turn.repo.tree_of(main), turn.job("g0")
    if workspace.prepare(turn, place, tree, main, main, "check", job):
        raise GddcError(
            f"[worktree] setup fails on {turn.work.main}:\n{indented(log_tail(job, 10))}"
        )
    red = []
    for check in due:
        ok = True
        if check.command:
            job = turn.job(f"g0-{digest(probe_key(turn.rules, check), tree)[:12]}")
            ended = exit_of(job)  # a killed run may have got this far
            if not ended.ran_its_course or ended.code in _CANNOT_START:
                place.link(main, turn.work.main, main)
                remove(job)
                ended = run_shell(turn, job, check.command, place, "check")
            if ended.how == "exited" and ended.code in _CANNOT_START:
                raise GddcError(
                    f"the check `{check.name}` cannot start on {turn.work.main}. Install what it "
                    f"needs, or add that to [worktree] setup:\n{indented(log_tail(job, 10))}"
                )
            ok = ended.ok
        turn.ledger.append(turn.node.graph, Probed(probe_key(turn.rules, check), check.name, ok))
        red += [] if ok else [check.name]
    return ", ".join(red)
