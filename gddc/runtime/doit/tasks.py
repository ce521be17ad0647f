"""What dodo.py gives to doit: its settings, its tasks, and what a run is to do."""

import os
import signal
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Self

from doit.exceptions import InvalidDodoFile, TaskFailed
from doit.globals import Globals
from doit.task import Task

from gddc.backends.dodo import Table
from gddc.host import collector, imports, plan_store, streams, worktrees
from gddc.host.layout import Layout, rules_file, stamp_file
from gddc.model.errors import GddcError, StalePlanError, explained
from gddc.model.plan import PlannedNode
from gddc.model.text import plural
from gddc.runtime.doit.database import ContentChecker, LedgerView
from gddc.runtime.doit.node_tasks import NO_CAPTURE, NodeTasks
from gddc.runtime.doit.reporter import Reporter
from gddc.runtime.doit.request import read_request
from gddc.runtime.doit.runner import GateRunner
from gddc.runtime.news import take_in_news
from gddc.runtime.run import Goals, Run
from gddc.runtime.train.rest import is_at_rest, note_rest
from gddc.state.decide.facts import Progress
from gddc.state.query.leftovers import formers
from gddc.state.query.progress import ProgressReader
from gddc.state.query.project import Project
from gddc.views.summary import summary
lazy from gddc.runtime.cleaning import Cleaner
lazy from gddc.runtime.doit import clean
lazy from gddc.runtime.doit.graph_gates import unmet_needs
lazy from gddc.runtime.doit.restart import compile_and_run_again

_WIDEST_NAME = 44


class Tasks:
    def __init__(
        self, project: Project, table: Table, argv: Sequence[str], *, sums_up: bool = True
    ) -> None:
        self.run = Run(project)
        self.of_nodes = NodeTasks(self.run, table)
        self._project, self._plan, self._table = project, project.plan, table
        self._request = read_request(argv, project.plan)
        self._sums_up, self._is_dodo = sums_up, False
        self.error: GddcError | OSError | None = None
        """What kept a run inside another command from starting."""
        self.goals: Goals = {}
        self.movable: list[Progress] = []
        self.has_work = False
        self.since = 0
        """The id of the ledger's last row when `movable` was found."""
        self._at_the_start: list[Progress] = []
        # On the instance only: doit would also call it on the class, which dodo.py imports.
        self.create_doit_tasks = self._create
        slots = (graph.rules.parallel.max for graph in self._plan.graphs.values())
        self.config = {
            "backend": "gddc",
            "dep_file": str(project.layout.cache / "doit"),  # for other backends
            "check_file_uptodate": ContentChecker,
            "reporter": Reporter,
            "outfile": sys.stdout,  # doit's default is from before a closed one was replaced
            "continue": True,
            "num_process": max(slots, default=1),
            "par_type": "thread",
        }

    @classmethod
    def for_dodo(cls, dodo: str, nodes: Table, table: str) -> Self:
        collector.relax()
        streams.make_safe()
        layout = Layout(Path(dodo).resolve().parent)
        imports.shut_out(layout.root)
        try:
            index = plan_store.load(layout)
            if index.table != table:
                raise StalePlanError("dodo.py is not that of the compiled plan")
        except (GddcError, OSError) as error:
            raise InvalidDodoFile(explained(error)) from None
        os.chdir(layout.root)  # `file_dep` is relative to the root, whatever `--dir` says
        tasks = cls(Project(layout, index.plan), nodes, sys.argv[1:])
        tasks._is_dodo = True
        return tasks

    def _create(self) -> Iterator[Task]:
        """Makes the tasks. A run gets those that it names, and the others as their nodes move."""
        command, named = self._request.command, self._request.nodes
        _refuse_to_write(command)
        if command == "clean":
            clean.install(self._project)
            return
        if isinstance(backend := Globals.dep_manager.backend, LedgerView):
            backend.stamp_of = lambda task: stamp_file(*task.partition(":")[::2])
        try:
            if is_run := command in ("run", "strace"):
                self._prepare_the_run()
            else:
                signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # `doit list | head`
            keys = list(named if is_run or command == "info" else self._table)
            for key in keys:
                yield from self.of_nodes.of(key, [] if is_run else self._table[key][1])
            if not (is_run and self._request.is_bare):
                yield from self._for_graphs([] if is_run else keys)
        except (GddcError, OSError) as error:
            self.error = error
            raise (InvalidDodoFile(explained(error)) if self._is_dodo else SystemExit) from None

    def _prepare_the_run(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._interrupt)
        GateRunner.install(self)
        take_in_news(self.run)
        self.leave_if_outdated()
        self.since, reader = self._project.ledger.last_id(), ProgressReader(self._project)
        self.goals = self._request.goals(self._plan, reader)
        self._at_the_start = [reader.of(self._plan.nodes[key]) for key in self.goals]
        self._remove_unused_checkouts()
        self.movable = [each for each in self._at_the_start if each.can_move]
        self.has_work = bool(self.movable) or not is_at_rest(
            self._project, self._at_the_start, self._request
        )

    def _remove_unused_checkouts(self) -> None:
        in_use = {unit.slug for each in self._at_the_start for unit in each.node.units}
        for work in self._project.work_repos():
            if others := worktrees.slugs_in(work.folder) - in_use:
                for former in formers(self._project, work, others):
                    try:
                        Cleaner(self._project, self.run.say).remove_checkouts(work, former)
                    except (GddcError, OSError) as error:
                        self.run.say(former.key, f"its checkouts stay: {explained(error)}")

    @property
    def is_whole(self) -> bool:
        return self._request.is_bare or bool(self._request.graphs)

    def note_rest(self, since: int) -> None:
        """The run has left nothing to do, as of the ledger's row `since`."""
        note_rest(self._project, self.outcome, self._request, since)

    def _for_graphs(self, keys: Sequence[str]) -> Iterator[Task]:
        for name, graph in self._plan.graphs.items():
            members = [key for key in keys if self._plan.nodes[key].graph == name]
            action = partial(self._confirm_done, name)
            yield Task(name, [action], task_dep=members, doc="every node of this graph")
            for gate in ("g0", *["zones"] * bool(graph.rules.red_zones)):
                yield Task(
                    f"{name}:{gate}",
                    [partial(self._settle_graph, name, gate)],
                    file_dep=[rules_file(name, gate)],
                    uptodate=[False],
                    subtask_of=name,
                    io=NO_CAPTURE,
                )

    def _settle_graph(self, graph: str, gate: str) -> bool | TaskFailed:
        found = "\n".join(unmet_needs(self.run, graph, gate))
        self.run.say(f"{graph}:{gate}", found or "passed")
        return TaskFailed(found) if found else True

    def _confirm_done(self, graph: str) -> bool | TaskFailed:
        is_held = any(node.graph == graph for node in self._unfinished)
        return TaskFailed(f"nodes of {graph} wait. See `gddc status`.") if is_held else True

    def task_for_the_rest(self, reported: Iterable[str]) -> Task | None:
        """One failing task for all the nodes that are short of their goal, and had no task."""
        known = {*self._request.nodes, *(task.partition(":")[0] for task in reported)}
        count = sum(node.key not in known for node in self._unfinished)
        failure = TaskFailed(f"{plural(count, 'node')} could not move. See `gddc status`.")
        return Task("_held", [lambda: failure]) if count else None

    @cached_property
    def outcome(self) -> list[Progress]:
        """Where the nodes that were asked for stand, once the run is over."""
        if not self.has_work:
            return self._at_the_start
        reader = ProgressReader(self._project)
        return [reader.of(each.node) for each in self._at_the_start]

    @cached_property
    def _unfinished(self) -> list[PlannedNode]:
        return [
            each.node
            for each in self.outcome
            if each.node.status != "deferred"
            and not (each.is_closed or any(map(each.has_passed, self.goals[each.node.key][-1:])))
        ]

    @property
    def name_width(self) -> int:
        """The width of the column in which the run names its tasks."""
        names = (len(key) + len(":human-review") for key in self.goals if self.has_work)
        return min(max(names, default=0), _WIDEST_NAME)

    def leave_if_outdated(self) -> None:
        """Hands over to another run, if a remote has changed the sources."""
        if self.run.has_new_sources and not self.run.jobs.stop.is_set():
            if self._is_dodo:
                compile_and_run_again(self._project.layout)
            raise SystemExit

    def summary(self) -> str:
        request = self._request
        if self._sums_up and (request.is_bare or request.nodes or request.graphs):
            return summary(self._project.layout, self.outcome, self.run.troubles)
        return ""

    def _interrupt(self, number: int, _frame: object) -> None:
        """Has each node stop after its step, where an exception would end it in the middle."""
        signal.signal(number, signal.SIG_DFL)
        self.run.jobs.interrupt()


def _refuse_to_write(command: str) -> None:
    if command == "ignore":
        raise InvalidDodoFile(
            "a gate cannot be ignored. To hold a node, use `gddc park` or `status: deferred`."
        )
    if command in ("forget", "reset-dep"):
        print(
            f"Nothing changed: doit's database is a read-only view of the ledger, so `{command}` "
            "has no effect.\nFor another round, use `gddc review NODE retry`."
        )
        raise SystemExit(0)
