"""Where a job runs. The gates hand a `Runner` their jobs, and never ask which kind it is."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Protocol

from msgspec.structs import replace

from gddc.host.files import remove
from gddc.host.jobs import Exit
from gddc.host.temp import private_temp
from gddc.runtime.agents import tampering
from gddc.runtime.branch import keeping
from gddc.runtime.branch.rescue import rescue
from gddc.runtime.jobs import call_job, check_job
from gddc.runtime.jobs.job import CallOutcome, CheckOrder, CheckOutcome, Job
from gddc.runtime.turn import Turn
from gddc.state.ledger.events import CallStarted, Head
lazy from gddc.runtime.workers.runner import DaskRunner

Begin = Callable[[], Exit | None]
"""Makes the call, or sends it off. It gives the exit if the call has ended by then."""
Settle = Callable[[CallOutcome], Head]
"""Records a call's outcome, and gives the work as it then is."""


class Runner(Protocol):
    is_remote: bool

    def prepared(
        self, started: CallStarted, describe: Callable[[], Job]
    ) -> AbstractContextManager[Begin]:
        """Waits for room, and only then has the job described."""

    def collect(self, started: CallStarted, settle: Settle) -> CallOutcome:
        """Lets go of what the call left only after `settle` has recorded it."""

    def checks_due(self, orders: list[CheckOrder], head: Head, wanted: int) -> list[CheckOrder]:
        """Those to run now. `wanted` is the index of the first with no result."""

    def run_checks(self, job: Job) -> Iterator[Sequence[CheckOutcome]]:
        """Gives outcomes as they come. A job that was lost gives none."""


class LocalRunner:
    is_remote = False

    def __init__(self, turn: Turn) -> None:
        self._turn, self._site = turn, turn.site

    @contextmanager
    def prepared(self, started: CallStarted, describe: Callable[[], Job]) -> Iterator[Begin]:
        order = describe().call
        assert order
        if started.builds:
            rescue(self._turn, self._site.for_an_agent(builds=True), started.start.tree)
        make_the_call = call_job.set_up(self._site, order)

        def begin() -> Exit:
            tampering.remember(self._turn, self._site.folder(started.job))
            return make_the_call()

        yield begin

    def collect(self, started: CallStarted, settle: Settle) -> CallOutcome:
        turn, site, folder = self._turn, self._site, self._site.folder(started.job)
        remove(private_temp(folder))
        outcome = call_job.collect(site, started)
        if outcome.ending.exit.how != "unstarted" and not outcome.trespass:
            outcome = replace(outcome, trespass=tampering.found(turn, folder) or "")
        head, place = settle(outcome), site.for_an_agent(builds=started.builds)
        if not started.builds:
            place.delete()
        elif work := outcome.work:
            keeping.hold(turn.project, turn.node, {work.tree} - {head.tree})
            place.taken(work.tree)
            place.link(head.commit, site.terms.main_names, head.base)
        return outcome

    def checks_due(self, orders: list[CheckOrder], head: Head, wanted: int) -> list[CheckOrder]:
        return check_job.still_to_run(self._site, orders[: wanted + 1], head)

    def run_checks(self, job: Job) -> Iterator[Sequence[CheckOutcome]]:
        return ([outcome] for outcome in check_job.run(self._site, job))


def runner_of(turn: Turn, adopted: CallStarted | None = None) -> Runner:
    """A call that has begun stays where it is, whatever the rules say now."""
    if not (adopted.on_a_worker if adopted else turn.rules.workers.scheduler):
        return LocalRunner(turn)
    return DaskRunner(turn)
