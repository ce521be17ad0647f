"""Sends a turn's calls and checks to the workers, and takes in what they report."""

import socket
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from gddc.executors.local import Ending
from gddc.executors.packet import Packet
from gddc.host import trees
from gddc.host.jobs import Exit
from gddc.host.locks import InterruptedRunError
from gddc.host.packs import pack, unpack
from gddc.model.base import digest
from gddc.model.errors import GddcError
from gddc.model.plan import Plan
from gddc.model.result import Result
from gddc.model.rules import Rules
from gddc.runtime.jobs.call_job import Outcome, SetUp
from gddc.runtime.jobs.check_job import Due, Ran, is_secret
from gddc.runtime.sandbox.file_access import guards_of
from gddc.runtime.turn import Turn
from gddc.runtime.workers.cluster import connect
from gddc.runtime.workers.executor_files import executor_files
from gddc.runtime.workers.job import CallOrder, Job, Report, read_files, write_files
from gddc.state.ledger.events import CallStarted, Head
from gddc.state.query.progress import history_of

_MOST_LOSSES = 3


class Remote:
    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self._cluster = connect(turn.rules.workers.scheduler)
        self._project = digest(socket.gethostname(), str(turn.layout.root), turn.work.subject)

    @contextmanager
    def place_for(self, started: CallStarted) -> Iterator[SetUp]:
        """Packs the work, and waits for a free thread."""
        name = self._name(started)

        def set_up(packet: Packet, artifacts: dict[str, Path]) -> Callable[[], None]:
            given = {n: f for n, p in artifacts.items() for f in read_files(p.parent, [p]).values()}
            order = CallOrder(replace(started, start=job.head), packet, given)
            return partial(self._submit, name, replace(job, call=order))

        try:
            with self._talking():
                job = self._job(started.start, started.executor, secret=False)
                self._cluster.reserve(name, self._stops)
            yield set_up
        finally:
            self._cluster.release(name)

    def _submit(self, name: str, job: Job) -> None:
        with self._talking():
            self._cluster.submit(name, job)

    @contextmanager
    def outcome(self, started: CallStarted) -> Iterator[Outcome]:
        """The scheduler keeps it until the block has recorded it."""
        turn = self._turn
        with self._report(self._name(started)) as report:
            how = Exit("lost" if report.is_lost else "unstarted")
            outcome = report.outcome or Outcome(Ending(how, Result()))
            if work := outcome.work:
                unpack(turn.repo, report.work)
                if turn.hidden:
                    start = started.start.tree
                    tree = trees.with_entry_of(turn.repo, work.tree, turn.hidden, start)
                    outcome = replace(outcome, work=replace(work, tree=tree))
            yield outcome

    @contextmanager
    def checks(
        self, head: Head, due: list[Due], *, stops_at_red: bool = True
    ) -> Iterator[tuple[Ran, ...]]:
        """One job, since a check may use what an earlier one built. A lost job gives none."""
        name = self._name(head.landing, due)
        with self._talking():
            if not self._cluster.has(name):
                secret = any(is_secret(self._turn, each.gate, each.check, head) for each in due)
                job = self._job(head, "", secret=secret)
                self._cluster.submit(
                    name, replace(job, checks=tuple(due), stops_at_red=stops_at_red)
                )
        with self._report(name) as report:
            yield report.ran

    @contextmanager
    def _report(self, name: str) -> Iterator[Report]:
        turn = self._turn
        with self._talking():
            is_there = self._cluster.has(name)
            report = self._cluster.wait(name, self._stops) if is_there else Report(is_lost=True)
        write_files(turn.job(""), report.files)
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
        except (GddcError, InterruptedRunError):
            raise
        except (Exception, CancelledError) as error:  # noqa: BLE001 - Dask's are of any class
            scheduler = self._turn.rules.workers.scheduler
            raise GddcError(f"the cluster at {scheduler} failed: {error!r}") from None

    def _stops(self) -> bool:
        turn = self._turn
        return turn.run.jobs.stop.is_set() or bool(
            history_of(turn.project, turn.node.subject).attempt.parked
        )

    def _name(self, *what: object) -> str:
        return f"gddc-{digest(self._project, self._turn.node.subject, what)}"

    def _job(self, head: Head, executor: str, *, secret: bool) -> Job:
        turn, repo = self._turn, self._turn.repo
        if turn.hidden or (repo.git_dir / "shallow").exists():
            head = self._without_history(head, secret)
        bases = self._cluster.shared_bases(self._project)
        assumes = [head.base] if head.base in bases else sorted(filter(repo.has, bases))
        return Job(
            self._project,
            self._plan(executor),
            turn.hidden,
            {str(path): level for path, level in guards_of(turn).access.items()},
            repo.object_format,
            head,
            tuple(assumes),
            b"" if head.base in bases else pack(repo, [head.base], assumes),
            pack(repo, [head.commit, head.landing, *head.originals], [head.base]),
            executor_files(turn, executor) if executor else {},
            is_secret=secret,
        )

    def _without_history(self, head: Head, secret: bool) -> Head:
        repo, hidden = self._turn.repo, self._turn.hidden

        base = repo.scaffold(trees.without(repo, head.base, hidden))
        tree, landing = (
            trees.without(repo, each, "" if secret else hidden)
            for each in (head.tree, head.landing)
        )
        return replace(
            head, base=base, commit=repo.scaffold(tree, base), tree=tree, landing=landing
        )

    def _plan(self, executor: str) -> Plan:
        turn, rules, node = self._turn, self._turn.rules, self._turn.node
        needed = Rules(
            main_branch=turn.work.main,
            github=replace(rules.github, remote=turn.work.remote),
            worktree=rules.worktree,
            sandbox=rules.sandbox,
            limits=rules.limits,
            acceptance=rules.acceptance,
            executors={name: each for name, each in rules.executors.items() if name == executor},
        )
        graphs = {node.graph: replace(turn.plan.graphs[node.graph], rules=needed)}
        return Plan(graphs, {node.key: replace(node, recipe=0)}, (turn.recipe,), {}, Rules())
