"""Runs a graph's `setup` and checks on main, as a node's are run. It needs no node and no agent."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path

from msgspec.structs import replace

from gddc.host.files import remove
from gddc.host.jobs import Exit, Jobs, exit_of, log_tail
from gddc.host.layout import Layout
from gddc.host.locks import LockKind
from gddc.host.sandbox.policy import is_network_waived
from gddc.model.base import Frozen
from gddc.model.errors import GddcError
from gddc.model.node import Check
from gddc.model.plan import PlannedGraph, PlannedNode
from gddc.model.rules import Rules
from gddc.runtime.checks import startup
from gddc.runtime.checks.checking import order_for
from gddc.runtime.checks.remedies import remedy_for
from gddc.runtime.jobs import check_job
from gddc.runtime.jobs.job import CheckOutcome, Job
from gddc.runtime.jobs.site import local_site
from gddc.runtime.sandbox.hindrances import fence_log
from gddc.state.decide.blame import SETUP
from gddc.state.ledger.events import Head, Hindrance
from gddc.state.query.work_repo import WorkRepo

Watch = Callable[[Check, Path], AbstractContextManager[None]]
"""Shows a command for as long as it runs. The path is its job's folder."""

_ID = "_init"
"""No node's id starts with an underscore."""
_LAST_LINES = 15


class Tried(Frozen):
    check: Check
    exit: Exit
    log: Path
    last_lines: str = ""
    remedy: str = ""
    """Empty if all is well."""


def commands_to_try(rules: Rules) -> list[Check]:
    """Acceptance checks are meant to be red on main, and mutation checks judge a change."""
    setup = [Check(SETUP, rules.worktree.setup)] * bool(rules.worktree.setup)
    g3 = [each for each in rules.g3.items() if not each[0].startswith(("acceptance", "mutation"))]
    return [*setup, *(Check(*each) for each in (*rules.g2.items(), *g3))]


class Trial:
    def __init__(self, layout: Layout, graph: PlannedGraph, work: WorkRepo, jobs: Jobs) -> None:
        node = PlannedNode(graph.name, _ID, title="", file="", recipe=0, contract="", wording="")
        self._rules, self._site = graph.rules, local_site(layout, work, graph.rules, node, jobs, ())
        main, tree = work.main_tip(), work.repo.tree_of(work.main_tip())
        self._head = Head(main, main, tree, tree)
        self._harmless: set[Hindrance] = set()
        """What the sandbox withheld from commands that passed."""

    def run(self, watch: Watch) -> Iterator[Tried]:
        """Goes on after a red check, but not after a failed `setup`. It keeps only the logs."""
        site, locks = self._site, self._site.layout.locks
        slots = range(self._rules.check_slots(is_shared_here=is_network_waived()))
        site.layout.make_state()
        if (alone := locks.take(LockKind.NODE, site.subject)) is None:
            raise GddcError("another `gddc init` is trying the rules. Wait for it to end.")
        with alone, locks.wait_for(LockKind.CHECK, *map(str, slots), stop=site.jobs.stop):
            remove(site.folder(""))
            site.for_checks().delete()  # a trial that was killed has left it
            try:
                yield from self._each_command(watch)
            finally:
                site.for_checks().delete()

    def _each_command(self, watch: Watch) -> Iterator[Tried]:
        site, listed = self._site, commands_to_try(self._rules)
        for number, check in enumerate(listed):
            is_setup, folder = number == 0 and bool(self._rules.worktree.setup), f"check-{number}"
            with watch(check, site.folder(SETUP if is_setup else folder)):
                # A check's job runs `setup` first, so an empty check runs only that.
                ran = self._run(Check(SETUP, "true") if is_setup else check, folder)
            yield self._judged(check, ran, SETUP if is_setup else folder)
            if ran.folder == SETUP:
                return
        if site.terms.fence.is_on:
            for check in startup.path_checks(site.repo.top):
                remove(site.folder("path"))
                if not (ran := self._run(check, "path")).exit.ok:
                    remedy = startup.missing_folder(site, check)
                    yield Tried(check, ran.exit, site.folder("path") / "log", "", remedy)

    def _run(self, check: Check, folder: str) -> CheckOutcome:
        order = replace(order_for(self._site, "g2", check, self._head), folder=folder)
        [ran] = check_job.run(self._site, Job(self._site.terms, self._head, checks=(order,)))
        return ran

    def _judged(self, check: Check, ran: CheckOutcome, folder: str) -> Tried:
        site, job = self._site, self._site.folder(folder)
        ended = exit_of(job)
        names = startup.programs_in([check.command]) if site.terms.fence.is_on else ()
        if hidden := startup.hidden_program(site, names):  # a namesake may even have passed
            return Tried(check, ended, job / "log", log_tail(job, _LAST_LINES), hidden)
        if ended.ok:
            self._harmless.update(fence_log(site, job, ended).hindrances)
            return Tried(check, ended, job / "log")
        withheld = [each for each in ran.fence.hindrances if each not in self._harmless]
        remedy = remedy_for(site, ended, log_tail(job), withheld)
        return Tried(check, ended, job / "log", log_tail(job, _LAST_LINES), remedy)
