"""One node's turn in a run."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path

from gddc.host import locks, plan_store
from gddc.host.locks import LockKind
from gddc.host.repo import Repo
from gddc.model.plan import PlannedNode
from gddc.runtime.branch import keeping
from gddc.runtime.jobs.site import Site, local_site
from gddc.runtime.run import Run
from gddc.state.decide.facts import Progress
from gddc.state.ledger.events import Event
from gddc.state.ledger.storage import OvertakenError
from gddc.state.query.progress import progress_of
from gddc.state.query.work_repo import WorkRepo


class Turn:
    """The holder of a node's lock. It takes slots and the merge queue as its steps need them."""

    def __init__(self, run: Run, node: PlannedNode) -> None:
        self.run, self.node = run, node
        self.project, self.layout, self.ledger = run.project, run.project.layout, run.project.ledger
        self.plan = run.project.plan
        self.rules, self.recipe = self.plan.rules(node), self.plan.recipe(node)
        self.slots: list[locks.Lock] = []
        self.moves = 0
        """How often main has moved under its revert or its push."""
        self._slots, self._queue = ExitStack(), ExitStack()
        self.in_queue = self._has_waited = False
        self.losses = 0
        """How many of its jobs were lost with a worker."""

    @cached_property
    def work(self) -> WorkRepo:
        return self.project.work_repo(self.node.graph)

    @property
    def repo(self) -> Repo:
        return self.work.repo

    @cached_property
    def site(self) -> Site:
        """Where its jobs run on this machine."""
        return local_site(self.layout, self.work, self.rules, self.node, self.run.jobs, self.slots)

    def progress(self) -> Progress:
        vars(self).pop("site", None)  # a branch may have gained hidden examples
        progress = progress_of(self.project, self.node)
        self.node = progress.node  # which knows the name of its branch
        return progress

    def record(self, *events: Event, after: int | None = None) -> None:
        keeping.secure(self.project, self.node, events)
        self.ledger.append(self.node.subject, *events, after=after)

    def say(self, gate: str, text: str) -> None:
        variant = f"variant {self.node.variant}: " if self.node.variant else ""
        self.run.say(f"{self.node.key}:{gate}", variant + text)

    def require_fresh_plan(self) -> None:
        """Refuses to pay or land unless what governs the node is still what the run began with."""
        plan_store.require_unchanged(self.layout, self.plan, self.node)
        if self.project.objection_to_sources():
            raise OvertakenError(self.node.key)
        if self.run.only_committed and (root := self.project.root_repo):
            root.require_committed_briefs()

    def folder(self, name: str) -> Path:
        return self.layout.folder(self.node.subject) / "jobs" / name

    def wait_for(self, kind: LockKind, *names: str) -> locks.Lock:
        return self.layout.locks.wait_for(kind, *names, stop=self.run.jobs.stop)

    def wait_for_earlier_jobs(self) -> bool:
        """Lets a killed run's job finish, before the turn's first step. False after that."""
        if self._has_waited:
            return False
        self.run.jobs.wait_for_earlier(self.node.subject)
        self._has_waited = True
        return True

    def take_slots(self) -> None:
        graph = self.plan.graphs[self.node.graph]
        for pool, size in ((graph.name, graph.max_jobs), ("_all", self.rules.parallel.max)):
            if size:
                names = [f"{pool}-{number}" for number in range(min(size, 256))]
                self.slots.append(self._slots.enter_context(self.wait_for(LockKind.SLOT, *names)))

    @contextmanager
    def check_slot(self, size: int) -> Iterator[None]:
        with self.wait_for(LockKind.CHECK, *map(str, range(size))) as lock:
            self.slots.append(lock)
            try:
                yield
            finally:
                self.slots.remove(lock)

    def enter_queue(self) -> None:
        self._queue.enter_context(self.wait_for(LockKind.QUEUE, self.work.lock_name))
        self.in_queue = True

    def leave_queue(self) -> None:
        self._queue.close()
        self.in_queue = False

    def release_locks(self) -> None:
        self.leave_queue()
        self._slots.close()


@contextmanager
def take_turn(run: Run, node: PlannedNode) -> Iterator[Turn | None]:
    """Locks the node for this thread. It gives None if another process has it."""
    lock = run.project.layout.locks.take(LockKind.NODE, node.subject)
    if lock is None:
        yield None
        return
    turn = Turn(run, node)
    with lock:
        try:
            yield turn
        finally:
            turn.release_locks()
