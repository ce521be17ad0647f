"""Turns the table in dodo.py into doit's tasks."""

import os
import signal
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from doit.exceptions import InvalidDodoFile, TaskFailed
from doit.globals import Globals
from doit.task import Task

from gddc.backends.dodo import DEPENDENCIES, Table
from gddc.host import collector, imports, plan_store, streams
from gddc.host.layout import STATE, Layout, rules_file, stamp_file
from gddc.model.errors import GddcError, StalePlanError, explained
from gddc.model.plan import Gate, PlannedNode
from gddc.model.text import one_line
from gddc.runtime.doit import restart, selection, stamps
from gddc.runtime.doit.database import FOR_GOOD, ContentChecker, LedgerView
from gddc.runtime.doit.reporter import Reporter
from gddc.runtime.doit.request import read_request
from gddc.runtime.doit.uptodate import Passed
from gddc.runtime.run import Run
from gddc.state.decide.facts import Progress
from gddc.state.ledger.events import Asked
from gddc.state.query.progress import ProgressReader, progress_of
from gddc.state.query.project import Project
from gddc.views.summary import summary

if TYPE_CHECKING:
    from gddc.runtime.doit.follower import Follower

_NO_CAPTURE = {"capture": False}  # doit's capture swaps sys.stdout, which all threads share


class Tasks:
    def __init__(
        self, project: Project, table: Table, argv: Sequence[str], *, sums_up: bool = True
    ) -> None:
        self.run = Run(project)
        self._project, self._plan, self._table = project, project.plan, table
        self._request = read_request(argv, project.plan)
        self._progress: dict[str, Progress] = {}
        self._has_acted, self._sums_up = False, sums_up
        self._is_dodo = False
        self.error: GddcError | OSError | None = None
        """What kept a run inside another command from starting."""
        self._follower: Follower | None = None
        self._slots = max((g.rules.parallel.max for g in self._plan.graphs.values()), default=1)
        # On the instance only: doit would also call it on the class, which dodo.py imports.
        self.create_doit_tasks = self._create
        self.config = {
            "backend": "gddc",
            "dep_file": str(project.layout.root / STATE / "cache" / "doit"),  # for other backends
            "check_file_uptodate": ContentChecker,
            "reporter": Reporter.of(self.run, self._summary, self._is_done),
            "outfile": sys.stdout,  # doit's default is from before a closed one was replaced
            "continue": True,
            "num_process": self._slots,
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
        request = self._request
        _refuse_to_write(request.command)
        if isinstance(backend := Globals.dep_manager.backend, LedgerView):
            backend.inputs_of = self._recorded_inputs
        try:
            if request.command in ("run", "strace"):
                yield from self._for_a_run()
            else:
                signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # `doit list | head`
                keys = [
                    key for key in self._table if key in request.nodes or request.command != "info"
                ]
                yield from self._for_nodes(keys)
                yield from self._for_graphs(keys)
        except (GddcError, OSError) as error:
            self.error = error
            raise (InvalidDodoFile(explained(error)) if self._is_dodo else SystemExit) from None

    def _for_a_run(self) -> Iterator[Task]:
        request, nodes = self._request, self._plan.nodes
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._interrupt)
        if any(graph.rules.uses_a_remote for graph in self._plan.graphs.values()):
            from gddc.runtime.merge.catch_up import catch_up

            catch_up(self.run)
            self._leave_if_outdated()
        uses_github = any(graph.rules.merge.via != "local" for graph in self._plan.graphs.values())
        if uses_github or self._project.ledger.subjects(Asked):
            from gddc.runtime.github.polling import refresh

            refresh(self.run)
        since = self._project.ledger.last_id()
        wanted = selection.wanted(self._plan, request, self._reader)
        self._progress = {key: self._reader.of(nodes[key]) for key in wanted}
        moving = selection.movable(self._progress.values())
        built = {*moving, *request.nodes}
        if moving:
            from gddc.runtime.doit.follower import Follower

            followed = [key for key in wanted if key not in request.cut_short]
            self._follower = Follower(self.run, followed, built, since, self._slots)
        yield from self._for_nodes([key for key in self._table if key in built], moving)
        left = [key for key in wanted if key not in built and nodes[key].status != "deferred"]
        if not request.is_bare:
            yield from self._for_graphs(moving, left)
        elif left:
            yield Task(
                "_held", [partial(self._failure, f"{len(left)} nodes wait. See `gddc status`.")]
            )

    def _for_nodes(self, keys: list[str], moving: Sequence[str] = ()) -> Iterator[Task]:
        built = set(keys)
        for key in keys:
            node, (gates, depends_on) = self._plan.nodes[key], self._table[key]
            before = [
                needed
                for needed in depends_on
                if needed in built or self._request.command == "info"
            ]
            if key in self._request.nodes and self._request.command == "run":
                # doit's cost is quadratic in the depth of a chain that it enters from the far end.
                before = self._moving_ancestors(node, moving)
            # A node that is built ahead goes on without the stamps of its open dependencies.
            ahead = self._progress[key].facts.ahead_of if key in self._progress else ()
            absent = {path for each, _ in ahead for path in self._last_stamp(each)}
            names = [f"{key}:{gate}" for gate in gates]
            actions = None if gates else [partial(self._confirm_closed, node)]
            yield Task(
                key,
                actions,
                task_dep=names or before,
                doc=one_line(node.title),
                has_subtask=bool(gates),
            )
            for name, (gate, templates) in zip(names, gates.items(), strict=True):
                file_dep = [path for path in self._file_dep(node, templates) if path not in absent]
                yield Task(
                    name,
                    [partial(self._settle, node, gate, file_dep)],
                    file_dep=file_dep,
                    targets=[stamp_file(key, gate)],
                    task_dep=before,
                    uptodate=[Passed(self._project, node, gate, file_dep)],
                    teardown=[self._follower.finish] if self._follower else [],
                    subtask_of=key,
                    io=_NO_CAPTURE,
                )
                before = [name]

    def _moving_ancestors(self, node: PlannedNode, moving: Sequence[str]) -> list[str]:
        todo, found = list(node.depends_on), set()
        while todo:
            key = todo.pop()
            if key not in found and key in self._progress:
                found.add(key)
                todo += () if key in self._request.nodes else self._plan.nodes[key].depends_on
        return [key for key in moving if key in found]

    def _file_dep(self, node: PlannedNode, templates: list[str]) -> list[str]:
        paths = [
            each.format(graph=node.graph, id=node.id) for each in templates if each != DEPENDENCIES
        ]
        for needed in node.depends_on if DEPENDENCIES in templates else ():
            paths += self._last_stamp(needed)
        return paths

    def _last_stamp(self, key: str) -> list[str]:
        return [stamp_file(key, gate) for gate in list(self._table[key][0])[-1:]]

    def _for_graphs(self, built: Sequence[str], left: Sequence[str] = ()) -> Iterator[Task]:
        members = defaultdict(list)
        for key in built:
            members[self._plan.nodes[key].graph].append(key)
        held = {self._plan.nodes[key].graph for key in left}
        for name, graph in self._plan.graphs.items():
            actions = (
                [partial(self._failure, f"nodes of {name} wait. See `gddc status`.")]
                if name in held
                else None
            )
            yield Task(name, actions, task_dep=members[name], doc="every node of this graph")
            for gate in ("g0", *["zones"] * bool(graph.rules.red_zones)):
                yield Task(
                    f"{name}:{gate}",
                    [partial(self._settle_graph, name, gate)],
                    file_dep=[rules_file(name, gate)],
                    uptodate=[False],
                    subtask_of=name,
                    io=_NO_CAPTURE,
                )

    def _settle(self, node: PlannedNode, gate: Gate, file_dep: list[str]) -> bool | TaskFailed:
        from gddc.runtime.advance import advance  # an idle run loads none of the gates' code

        self._has_acted = True
        if self._follower:
            self._follower.start()
        if not advance(self.run, node, gate):
            if self._follower:
                self._follower.take_over(node.key)
            return self._failure(f"{node.key} has not passed {gate}. See `gddc status`.")
        try:
            stamps.stamp(self._project, node, gate, file_dep)
        except (GddcError, OSError) as error:
            self.run.troubles[node.key] = explained(error)
            return self._failure(explained(error))
        return True

    def _settle_graph(self, graph: str, gate: str) -> bool | TaskFailed:
        from gddc.runtime.doit.graph_gates import unmet_needs

        found = unmet_needs(self.run, graph, gate)
        self.run.say(f"{graph}:{gate}", "\n".join(found) or "passed")
        return self._failure("\n".join(found)) if found else True

    def _confirm_closed(self, node: PlannedNode) -> bool | TaskFailed:
        return progress_of(self._project, node).is_closed or self._failure(f"{node.key} is held")

    def _failure(self, message: str) -> TaskFailed:
        """Our reporter ends with a summary. Any other needs to be told."""
        return TaskFailed(message, report=not self.run.has_reporter)

    def _recorded_inputs(self, task: str) -> Mapping[str, str] | None:
        key, _, gate = task.partition(":")
        gates = self._table[key][0] if key in self._table else {}
        for known, templates in gates.items():
            if known == gate and self._reader.is_closed(node := self._plan.nodes[key]):
                return dict.fromkeys(self._file_dep(node, templates), FOR_GOOD)
            if known == gate and (row := stamps.latest(self._project, key, known)):
                return row.inputs
        return None

    @cached_property
    def _reader(self) -> ProgressReader:
        return ProgressReader(self._project)

    @cached_property
    def outcome(self) -> list[Progress]:
        """Where the nodes that were asked for stand, once the run is over."""
        all_progress = list(self._progress.values())
        if self._has_acted or any(each.can_move for each in all_progress):
            reader = ProgressReader(self._project)
            all_progress = [reader.of(each.node) for each in all_progress]
        return all_progress

    def _leave_if_outdated(self) -> None:
        """A remote has changed the sources, so another run must take over from this one."""
        if self.run.has_new_sources and not self.run.jobs.stop.is_set():
            if self._is_dodo:
                restart.compile_and_run_again(self._project.layout)
            raise SystemExit

    def _summary(self) -> str:
        self._leave_if_outdated()
        request = self._request
        if self._sums_up and (request.is_bare or request.nodes or request.graphs):
            return summary(self._project.layout, self.outcome, self.run.troubles)
        return ""

    def _is_done(self) -> bool:
        """Whether nodes have closed after their tasks failed, so that nothing is left."""
        left = (each for each in self.outcome if each.node.status != "deferred")
        return bool(self._follower and self._follower.has_acted and not self.run.troubles) and all(
            each.is_closed for each in left
        )

    def _interrupt(self, number: int, _frame: object) -> None:
        """Worker threads are daemons, so an exception here would end them mid-step."""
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
            "has "
            "no effect.\nFor another round, use `gddc review NODE retry`."
        )
        raise SystemExit(0)
