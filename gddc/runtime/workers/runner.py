"""Sends a turn's calls and checks to the workers, and takes in what they report."""

import socket
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from gddc.executors.local import Ending
from gddc.host import trees
from gddc.host.jobs import Exit
from gddc.host.locks import InterruptedRunError
from gddc.host.packs import pack, unpack
from gddc.model.base import digest
from gddc.model.errors import GddcError
from gddc.model.result import Result
from gddc.runtime.jobs.job import CallOutcome, CheckOrder, CheckOutcome, Job
from gddc.runtime.jobs.runners import Begin, Settle
from gddc.runtime.sandbox.file_access import closed_to_jobs, own_paths
from gddc.runtime.turn import Turn
from gddc.runtime.workers.cluster import connect
from gddc.runtime.workers.executor_files import executor_files
from gddc.runtime.workers.parcel import (
    Cargo,
    Files,
    Parcel,
    Report,
    hiding,
    read_files,
    write_files,
)
from gddc.state.ledger.events import CallStarted, Head
from gddc.state.query.progress import history_of

_MOST_LOSSES = 3


class DaskRunner:
    is_remote = True

    def __init__(self, turn: Turn) -> None:
        if not (scheduler := turn.rules.workers.scheduler):
            raise GddcError(
                "a worker has its call. Put [workers] back in the rules, and run `doit`."
            )
        self._turn, self._site, self._cluster = turn, turn.site, connect(scheduler)
        self._project = digest(socket.gethostname(), str(turn.layout.root), turn.work.subject)

    @contextmanager
    def prepared(self, started: CallStarted, describe: Callable[[], Job]) -> Iterator[Begin]:
        name, defined = self._name(started), self._turn.rules.executor(started.executor)
        try:
            with self._talking():
                files = executor_files(self._site, started.executor, defined)
                cargo = self._cargo(started.start, files, secret=False)
                self._cluster.reserve(name, self._stops)
            yield partial(self._submit, name, describe(), cargo)
        finally:
            self._cluster.release(name)

    def _submit(self, name: str, job: Job, cargo: Cargo) -> None:
        """Sends the job, with the owner's paths, which a worker on this machine must guard too."""
        guarded = (*own_paths(self._site), *closed_to_jobs(self._site)[0])
        job = hiding(replace(job, head=cargo.head), guarded)
        if order := job.call:
            given = {f".gddc/given/{key}": Path(path) for key, path in order.artifacts.items()}
            files = {to: f for to, p in given.items() for f in read_files(p.parent, [p]).values()}
            cargo = replace(cargo, files=cargo.files | files)
            order = replace(order, artifacts=dict(zip(order.artifacts, given, strict=True)))
            started = replace(order.started, start=cargo.head)
            job = replace(job, call=replace(order, started=started, main=cargo.head.base))
        with self._talking():
            self._cluster.submit(name, Parcel(job, cargo))

    def collect(self, started: CallStarted, settle: Settle) -> CallOutcome:
        repo, hidden = self._site.repo, self._site.terms.hidden
        with self._report(self._name(started)) as report:
            how = Exit("lost" if report.is_lost else "unstarted")
            outcome = report.outcome or CallOutcome(Ending(how, Result()))
            if work := outcome.work:
                unpack(repo, report.work)
                if hidden:
                    tree = trees.with_entry_of(repo, work.tree, hidden, started.start.tree)
                    outcome = replace(outcome, work=replace(work, tree=tree))
            settle(outcome)
        if outcome.ending.exit.how == "lost":
            self._turn.say(started.gate, "its worker was lost, so the call is made again")
        elif outcome.ending.exit.how == "interrupted":
            raise InterruptedRunError
        return outcome

    def checks_due(self, orders: list[CheckOrder], head: Head, wanted: int) -> list[CheckOrder]:
        """All up to the last with no result, since a worker lacks what the passed ones built."""
        known = history_of(self._turn.project, self._site.subject).checks.results
        last = max([wanted, *(at for at, order in enumerate(orders) if order.key not in known)])
        keys = [order.key for order in orders[: last + 1]]
        return [orders[keys.index(key)] for key in dict.fromkeys(keys)]

    def run_checks(self, job: Job) -> Iterator[Sequence[CheckOutcome]]:
        """Runs them as one job, since a check may use what an earlier one built."""
        name, secret = self._name(job.checks), any(order.is_secret for order in job.checks)
        with self._talking():
            if not self._cluster.has(name):
                self._submit(name, job, self._cargo(job.head, {}, secret=secret))
        with self._report(name) as report:
            yield report.ran

    @contextmanager
    def _report(self, name: str) -> Iterator[Report]:
        turn = self._turn
        with self._talking():
            is_there = self._cluster.has(name)
            report = self._cluster.wait(name, self._stops) if is_there else Report(is_lost=True)
        write_files(turn.folder(""), report.files)
        yield report
        with self._talking():
            self._cluster.forget(name)
        turn.losses += report.is_lost
        if report.error:
            raise GddcError(report.error)
        if turn.losses >= _MOST_LOSSES:
            raise GddcError(f"workers died with {turn.losses} of its jobs. See their logs.")

    @contextmanager
    def _talking(self) -> Iterator[None]:
        try:
            yield
        except GddcError, InterruptedRunError:
            raise
        except (Exception, CancelledError) as error:  # noqa: BLE001 - Dask's are of any class
            scheduler = self._turn.rules.workers.scheduler
            raise GddcError(f"the cluster at {scheduler} failed: {error!r}") from None

    def _stops(self) -> bool:
        turn = self._turn
        is_parked = history_of(turn.project, turn.node.subject).attempt.parked is not None
        return is_parked or turn.run.jobs.stop.is_set()

    def _name(self, *what: object) -> str:
        return f"gddc-{digest(self._project, self._turn.node.subject, what)}"

    def _cargo(self, head: Head, files: Files, *, secret: bool) -> Cargo:
        repo = self._site.repo
        if self._site.terms.hidden or (repo.git_dir / "shallow").exists():
            head = self._without_history(head, secret)
        bases = self._cluster.shared_bases(self._project)
        assumes = [head.base] if head.base in bases else sorted(filter(repo.has, bases))
        history = b"" if head.base in bases else pack(repo, [head.base], assumes)
        work = pack(repo, [head.commit, head.landing, *head.originals], [head.base])
        return Cargo(self._project, repo.object_format, head, tuple(assumes), history, work, files)

    def _without_history(self, head: Head, secret: bool) -> Head:
        repo, hidden = self._site.repo, self._site.terms.hidden

        base = repo.scaffold(trees.without(repo, head.base, hidden))
        left_out = "" if secret else hidden
        tree, landing = (trees.without(repo, each, left_out) for each in (head.tree, head.landing))
        commit = repo.scaffold(tree, base)
        return replace(head, base=base, commit=commit, tree=tree, landing=landing)
