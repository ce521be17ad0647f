"""doit's runner, with gddc's scheduler picking the tasks. doit still judges and reports each.

doit's own runners try a task once, in an order that is fixed at the start. A node that is answered
or built ahead during a run fits neither, so doit would be left to report what it did not run.
"""

import threading
from contextlib import nullcontext
from typing import Any, ClassVar

from doit import cmd_run
from doit.control import ExecNode, TaskDispatcher
from doit.exceptions import InvalidTask
from doit.runner import Runner
from doit.task import Task

from gddc.model.errors import GddcError, explained
from gddc.model.plan import Gate, PlannedNode
from gddc.runtime.doit.reporter import Reporter
lazy from gddc.runtime.doit.tasks import Tasks
lazy from gddc.runtime.scheduler import Scheduler


class GateRunner(Runner):  # type: ignore[misc]
    tasks: ClassVar[Tasks]

    @classmethod
    def install(cls, tasks: Tasks) -> None:
        """Replaces doit's runners. It has no setting for that, so its version is pinned."""
        runner = type(cls.__name__, (cls,), {"tasks": tasks, "available": lambda: True})
        cmd_run.Runner = cmd_run.MRunner = cmd_run.MThreadRunner = runner

    def __init__(self, *args: Any) -> None:
        """A sixth argument is that of `-n`."""
        super().__init__(*args[:5])
        self._size = args[5] if args[5:] else 1
        self._begun: dict[str, ExecNode] = {}
        self._turn = threading.Lock()

    def run_tasks(self, dispatcher: TaskDispatcher) -> None:
        tasks, self._known = self.tasks, dispatcher.tasks
        own = self.reporter if isinstance(self.reporter, Reporter) else None
        with own.telling_of(tasks.run, tasks.name_width) if own else nullcontext():
            if tasks.has_work:
                scheduler = Scheduler(
                    tasks.run,
                    tasks.goals,
                    self,
                    size=self._size,
                    goes_on=self.continue_,
                    is_whole=tasks.is_whole,
                )
                if since := scheduler.run(tasks.movable, tasks.since):
                    tasks.note_rest(since)
        tasks.leave_if_outdated()
        for node in self._begun.values():
            if node.run_status == "run":
                self.process_task_result(node, node.task.execute(self.stream))
        try:
            held, summary = tasks.task_for_the_rest(self._begun), tasks.summary()
        except (GddcError, OSError) as error:
            raise InvalidTask(f"error: {explained(error)}\n") from None
        super().run_tasks(dispatcher)  # the groups, and what the scheduler never began
        if held and not self._stop_running:
            self.select_task(node := ExecNode(held, None), self._known)
            self.process_task_result(node, self.execute_task(held))
        if own:
            own.end_with(summary)

    def select_task(self, node: ExecNode, tasks: dict[str, Task]) -> bool:
        if reported := self._begun.get(node.task.name):
            node.run_status = reported.run_status
            return False
        return bool(super().select_task(node, tasks))

    def begin(self, node: PlannedNode, gate: Gate) -> bool:
        name = f"{node.key}:{gate}"
        with self._turn:
            if name not in self._begun:
                task = self._known.get(name) or self.tasks.of_nodes.for_gate(node, gate, [])
                if super().select_task(own := ExecNode(task, None), self._known):
                    self.reporter.execute_task(task)
                self._begun[name] = own
            return bool(self._begun[name].run_status != "up-to-date")

    def end(self, node: PlannedNode, gate: Gate) -> None:
        with self._turn:
            own = self._begun[f"{node.key}:{gate}"]
            if own.run_status == "run" and own.task.execute(self.stream) is None:
                self.process_task_result(own, None)
