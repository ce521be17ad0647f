"""The part of an agent call that happens where the agent runs: here, or on a worker."""

import os
from collections.abc import Callable

from msgspec.structs import replace

from gddc.executors import local, logins
from gddc.executors.packet import CallFolder, brief_for
from gddc.executors.result_file import RESULT, artifacts_in
from gddc.host import diffs, trees
from gddc.host.checkout import Checkout
from gddc.host.files import copy_if_plain, is_plain_file, remove
from gddc.host.jobs import Exit, exit_of, log_tail
from gddc.model.errors import RedBaseError
from gddc.model.rules import Grants
from gddc.runtime.jobs import instructions, workspace
from gddc.runtime.jobs.job import CallOrder, CallOutcome
from gddc.runtime.jobs.site import Site
from gddc.runtime.sandbox.confinement import run_confined
from gddc.runtime.sandbox.credentials import secrets_of
from gddc.runtime.sandbox.hindrances import fence_log
from gddc.runtime.sandbox.network import base_urls, hosts_in
from gddc.state.decide.blame import SETUP
from gddc.state.ledger.events import CallStarted, Head


def set_up(site: Site, order: CallOrder) -> Callable[[], Exit]:
    """Fills the checkout and the call's folder. What it gives makes the call."""
    started, packet, start = order.started, order.packet, order.started.start
    place, folder = site.for_an_agent(builds=started.builds), CallFolder(site.folder(started.job))
    root, seconds = site.layout.root, site.terms.limits.agent_timeout_s
    agent = local.LocalAgent(started.executor, order.executor, packet, folder, seconds)
    if started.builds:  # if the work broke `setup`, the Builder must mend that, so it goes ahead
        failed = workspace.prepare(site, place, start.tree, start.commit, start.base, "agent")
        if failed and order.needs_setup:
            said = log_tail(site.folder(SETUP), 5)
            raise RedBaseError("[worktree] setup fails", packet.main_branch, said)
    else:
        place.reset(instructions.as_on_main(site.repo, start.tree, order.main, agent.program))
    place.link(start.commit, site.terms.main_names, start.base, start.originals)
    patch = diffs.patch(site.repo, place.visible(start.base), place.visible(start.tree))
    folder.fill(packet, patch, order.artifacts, brief_for(root, packet, folder, started.via))
    fence = site.terms.fence.granting(order.executor, order.executor.hosts)
    launch, needs = agent.launch(root, place.path, fence)
    passed = {name: os.environ.get(name, "") for name in fence.variables} | launch.env
    fence = fence.granting(Grants(), (*needs.hosts, *hosts_in(needs.urls), *base_urls(passed)))
    own = needs.files
    own[place.path] = "write" if started.builds else "read"

    def make_the_call() -> Exit:
        with agent.attended(site.jobs.stop):
            job, brief = folder.job, folder.brief
            return run_confined(
                site.within(fence), job, launch, "agent", own, brief, seconds, "", needs.programs
            )

    return make_the_call


def collect(site: Site, started: CallStarted) -> CallOutcome:
    outcome, job = _what_it_left(site, started), site.folder(started.job)
    return replace(outcome, fence=fence_log(site, job, outcome.ending.exit))


def _what_it_left(site: Site, started: CallStarted) -> CallOutcome:
    folder, place = CallFolder(site.folder(started.job)), site.for_an_agent(builds=started.builds)
    is_program, mark = started.via == "program", place.mark
    if started.builds and mark:
        _collect_strays(site, place, started.start, folder)
    _mask_secrets(site, folder)
    ending = local.ending_of(started.executor, is_program, folder, exit_of(folder.job))
    if not started.builds:
        has_written = mark and place.snapshot(mark).tree != mark.tree
        return CallOutcome(ending, trespass="its checkout" if has_written else "")
    if mark is None and ending.exit.ran_its_course:  # its worktree was deleted, and its work too
        return CallOutcome(replace(ending, exit=replace(ending.exit, how="lost")))
    if mark is None or ending.exit.how == "unstarted":
        return CallOutcome(ending)
    return CallOutcome(ending, place.snapshot(mark, site.terms.node.patterns))


def _mask_secrets(site: Site, folder: CallFolder) -> None:
    """It comes before anything is read from the call, so no row, receipt or post has one."""
    logins.exchange(folder.job)  # the call may have renewed one
    secrets, written = secrets_of(site), (RESULT, *artifacts_in(folder.out))
    for path in (folder.transcript, folder.job / "log", *(folder.out / name for name in written)):
        secrets.mask_file(path)


def _collect_strays(site: Site, place: Checkout, start: Head, folder: CallFolder) -> None:
    """Moves receipt artifacts to the receipt, if the Builder wrote them beside its work."""
    for name in site.terms.node.receipt_artifacts:
        if is_plain_file(place.path / name) and not trees.entry(site.repo, start.tree, name):
            remove(folder.out / name)
            copy_if_plain(place.path / name, folder.out / name)
            remove(place.path / name)
