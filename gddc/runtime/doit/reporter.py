"""doit's reporter: a line for each thing that a gate did, and then what waits for whom."""

import contextlib
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, TextIO

from doit.exceptions import BaseFail, TaskFailed, UnmetDependency
from doit.reporter import ZeroReporter
from doit.task import Task

from gddc.model.errors import GddcError, explained
from gddc.model.text import printable
from gddc.runtime.run import Run

if TYPE_CHECKING:
    from gddc.runtime.doit.footer import Footer

_WIDEST_TASK = 44


class Reporter(ZeroReporter):  # type: ignore[misc]
    run: ClassVar[Run]
    summary: ClassVar[Callable[[], str]]
    is_done: ClassVar[Callable[[], bool]]

    @classmethod
    def of(
        cls, run: Run, summary: Callable[[], str], is_done: Callable[[], bool]
    ) -> type["Reporter"]:
        """doit makes the instance itself, with the stream that `--output-file` names."""
        given = {"run": run, "summary": staticmethod(summary), "is_done": staticmethod(is_done)}
        return type(cls.__name__, (cls,), given)

    def __init__(self, outstream: TextIO, options: dict[str, Any]) -> None:
        super().__init__(outstream, options)
        self._turn = threading.Lock()
        self._width = 0
        self._has_spoken = False
        self._footer: Footer | None = None
        self.run.say, self.run.has_reporter = self._say, True

    def initialize(self, tasks: dict[str, Task], selected_tasks: list[str]) -> None:
        self._width = min(max(map(len, tasks), default=0), _WIDEST_TASK)
        if self.outstream.isatty() and any(
            task.subtask_of and task.targets for task in tasks.values()
        ):
            from gddc.runtime.doit.footer import Footer

            self._footer = Footer(self.run, self.outstream)
        for task, text in self.run.unsaid:
            self._say(task, text)

    def add_failure(self, task: Task, fail: BaseFail) -> None:
        if not isinstance(fail, TaskFailed | UnmetDependency):
            self._say(task.name, fail.get_msg())

    def complete_run(self) -> None:
        if self._footer:
            self._footer.close()
            self._footer = None
        try:
            text, is_done = type(self).summary(), type(self).is_done()
        except (GddcError, OSError) as error:
            text, is_done = f"error: {explained(error)}", False
        if text:
            self._write(f"\n{text}\n" if self._has_spoken else f"{text}\n")
        if is_done:
            raise SystemExit(0)  # doit would report failures that no longer hold

    def _say(self, task: str, text: str) -> None:
        self._has_spoken = True
        self._write(f"{task:<{self._width}}  {text}\n")

    def _write(self, text: str) -> None:
        # A reader that has gone away is no reason to drop a node in the middle of a step.
        with self._turn, contextlib.suppress(OSError):
            (self._footer.print if self._footer else self.outstream.write)(printable(text))
            self.outstream.flush()
