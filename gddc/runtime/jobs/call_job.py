"""The part of an agent call that happens where the agent runs: here, or on a worker."""

from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from gddc.executors import local
from gddc.executors.packet import CallFolder, Packet, brief_for
from gddc.executors.program import Program
from gddc.host import trees
from gddc.host.checkout import Checkout, Snapshot
from gddc.host.files import copy_if_plain, is_plain_file, remove
from gddc.host.jobs import Exit, exit_of
from gddc.host.programs import is_runnable
from gddc.host.temp import private_temp
from gddc.model.base import Frozen
from gddc.model.errors import GddcError
from gddc.runtime.jobs import instructions, workspace
from gddc.runtime.sandbox.confinement import run_confined
from gddc.runtime.turn import Turn
from gddc.state.ledger.events import CallStarted, Head

SetUp = Callable[[Packet, dict[str, Path]], Callable[[], Exit | None]]
"""Takes a call's packet and artifacts. What it gives makes the call, or sends it to a worker."""


class Outcome(Frozen):
    ending: local.Ending
    work: Snapshot | None = None
    """What a Builder left."""
    trespass: str = ""
    """What a reader changed."""


def set_up(
    turn: Turn, started: CallStarted, packet: Packet, artifacts: dict[str, Path]
) -> Callable[[], Exit]:
    """Fills the checkout and the call's folder. What it gives makes the call."""
    rules, root, start = turn.rules, turn.layout.root, started.start
    program = local.built_in(rules, started.executor)
    place = _checkout_for(turn, start, started.builds, program)
    folder = CallFolder(turn.job(started.job))
    patch = trees.patch(turn.repo, place.visible(start.base), place.visible(start.tree), "-p")
    folder.fill(packet, patch, artifacts, brief_for(root, packet, folder, started.via))
    launch, own = local.launch_of(
        root, rules, started.executor, packet, folder, place.path, private_temp(folder.job)
    )
    if not is_runnable(launch.argv[0]):
        raise GddcError(f"{launch.argv[0]} is missing or not executable. Install it.")
    own[place.path] = "write" if started.builds else "read"
    seconds = rules.limits.agent_timeout_s

    def make_the_call() -> Exit:
        with local.attended(rules, started.executor, packet, folder, turn.run.jobs.stop):
            return run_confined(turn, folder.job, launch, "agent", own, folder.brief, seconds)

    return make_the_call


def place_of(turn: Turn, builds: bool) -> Checkout:
    return workspace.builder_checkout(turn) if builds else workspace.reading_checkout(turn)


def collect(turn: Turn, started: CallStarted) -> Outcome:
    folder, place = CallFolder(turn.job(started.job)), place_of(turn, started.builds)
    is_program, mark = started.via == "program", place.mark
    ending = local.ending_of(started.executor, is_program, folder, exit_of(folder.job))
    if not started.builds:
        has_written = mark and place.snapshot(mark).tree != mark.tree
        return Outcome(ending, trespass="its checkout" if has_written else "")
    if mark is None and ending.exit.ran_its_course:  # its worktree was deleted, and its work too
        return Outcome(replace(ending, exit=replace(ending.exit, how="lost")))
    if mark is None or ending.exit.how == "unstarted":
        return Outcome(ending)
    _collect_strays(turn, place, started.start, folder)
    return Outcome(ending, place.snapshot(mark, turn.node.patterns))


def _checkout_for(turn: Turn, start: Head, builds: bool, program: Program | None) -> Checkout:
    place = place_of(turn, builds)
    if builds:
        workspace.rescue(turn, place, start.tree)
        # If the work broke `setup`, the Builder must mend that, so the round goes ahead.
        workspace.prepare(
            turn, place, start.tree, start.commit, start.base, "agent", turn.job("setup")
        )
    else:
        main = turn.work.main_tip()
        place.reset(instructions.as_on_main(turn.repo, start.tree, main, program))
    place.link(start.commit, turn.work.main_names, start.base, start.originals)
    return place


def _collect_strays(turn: Turn, place: Checkout, start: Head, folder: CallFolder) -> None:
    """Receipt artifacts go to the receipt, even if the Builder wrote them beside its work."""
    for name in turn.node.receipt_artifacts:
        if is_plain_file(place.path / name) and not trees.entry(turn.repo, start.tree, name):
            remove(folder.out / name)
            copy_if_plain(place.path / name, folder.out / name)
            remove(place.path / name)
