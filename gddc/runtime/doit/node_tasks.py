"""A node's gates as doit tasks. Their targets are stamps, which are derived from the ledger."""

import json
import os
from collections.abc import Iterator
from functools import partial

from doit.exceptions import TaskFailed
from doit.task import Task

from gddc.backends.dodo import DEPENDENCIES, Table
from gddc.host.files import write_if_changed
from gddc.host.layout import STAMPS, stamp_file
from gddc.model.errors import GddcError, explained
from gddc.model.plan import Gate, PlannedNode
from gddc.model.text import one_line
from gddc.runtime.doit.database import PASSED, file_digest
from gddc.runtime.run import Run
from gddc.state.decide.facts import Progress
from gddc.state.query.progress import progress_of

NO_CAPTURE = {"capture": False}  # doit's capture swaps sys.stdout, which all threads share


class GateCheck:
    """A task's `uptodate`: what the ledger and the branch's tip say of its gate."""

    def __init__(self, tasks: NodeTasks, node: PlannedNode, gate: Gate) -> None:
        self._tasks, self._node, self._gate, self._why = tasks, node, gate, ""

    def __call__(self, task: Task, *, assumes_rows: bool = False) -> bool:
        try:
            progress = progress_of(self._tasks.project, self._node)
            self._node, stop = progress.node, progress.stop
            if progress.has_passed(self._gate) and (assumes_rows or not progress.unrecorded):
                self._tasks.write_stamps(task, progress)
                return True
            self._why = f"{stop.state}: {stop.reason}" if stop else f"{progress.step.gate} is next"
        except (GddcError, OSError) as error:
            self._why = explained(error)
        return False

    def confirm(self, task: Task) -> bool | TaskFailed:
        """The task's action. doit runs it when the scheduler has done what it could."""
        key, troubles = self._node.key, self._tasks.troubles
        return self(task, assumes_rows=True) or TaskFailed(
            f"{key} has not passed {self._gate}. {troubles.get(key, self._why)}"
        )

    def __repr__(self) -> str:
        return f"the ledger and the tip of {self._node.branch}: {one_line(self._why)}"


class NodeTasks:
    def __init__(self, run: Run, table: Table) -> None:
        self.project, self.troubles, self.table = run.project, run.troubles, table

    def of(self, key: str, before: list[str]) -> Iterator[Task]:
        """The node's own task, and then one for each gate. The first waits for `before`."""
        node, gates = self.project.plan.nodes[key], self.table[key][0]
        names = [f"{key}:{gate}" for gate in gates]
        actions = None if gates else [partial(self._confirm_closed, node)]
        title, deps = one_line(node.title), names or before
        yield Task(key, actions, task_dep=deps, doc=title, has_subtask=bool(gates))
        for name, gate in zip(names, gates, strict=True):
            yield self.for_gate(node, gate, before)
            before = [name]

    def for_gate(self, node: PlannedNode, gate: Gate, before: list[str]) -> Task:
        check = GateCheck(self, node, gate)
        return Task(
            f"{node.key}:{gate}",
            [check.confirm],
            file_dep=self._file_dep(node, gate),
            targets=[stamp_file(node.key, gate)],
            task_dep=before,
            uptodate=[check],
            subtask_of=node.key,
            io=NO_CAPTURE,
        )

    def write_stamps(self, task: Task, progress: Progress) -> None:
        """Writes the target of a task that has passed, and those of its inputs that have gone."""
        is_ahead = progress.facts.open_dependencies  # and so it does without their stamps
        task.file_dep.difference_update(*map(self._last_stamp, is_ahead))
        for path in task.file_dep:
            if path.startswith(STAMPS) and not os.path.exists(path):
                self._write(path, [])
        self._write(task.targets[0], sorted(task.file_dep))

    def _write(self, stamp: str, inputs: list[str]) -> None:
        states = {path: PASSED if path.startswith(STAMPS) else file_digest(path) for path in inputs}
        write_if_changed(self.project.layout.root / stamp, json.dumps(states).encode())

    def _file_dep(self, node: PlannedNode, gate: Gate) -> list[str]:
        templates = self.table[node.key][0].get(gate, [])
        own = [t.format(graph=node.graph, id=node.id) for t in templates if t != DEPENDENCIES]
        needed = node.depends_on if DEPENDENCIES in templates else ()
        return own + [path for key in needed for path in self._last_stamp(key)]

    def _last_stamp(self, key: str) -> list[str]:
        return [stamp_file(key, gate) for gate in list(self.table[key][0])[-1:]]

    def _confirm_closed(self, node: PlannedNode) -> bool | TaskFailed:
        return progress_of(self.project, node).is_closed or TaskFailed(f"{node.key} is held")
