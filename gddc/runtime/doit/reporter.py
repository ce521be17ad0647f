"""doit's reporter: a line for each thing that a gate did, and then what waits for whom."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TextIO

from doit.exceptions import BaseFail, TaskFailed, UnmetDependency
from doit.reporter import ZeroReporter
from doit.task import Task

from gddc.model.text import printable
from gddc.runtime.run import Run
lazy from gddc.runtime.doit.footer import footer


class Reporter(ZeroReporter):  # type: ignore[misc]
    def __init__(self, outstream: TextIO, options: dict[str, Any]) -> None:
        super().__init__(outstream, options)
        self._turn = threading.Lock()
        self._print: Callable[[str], object] = outstream.write
        self._width, self._has_spoken = 0, False

    @contextmanager
    def telling_of(self, run: Run, width: int) -> Iterator[None]:
        """Prints what the run says. `width` is that of its tasks' names, or 0 if none can move."""
        self._width, run.say = width, self._say
        for task, text in run.unsaid:
            self._say(task, text)
        if not (width and self.outstream.isatty()):
            yield
            return
        with footer(run, self.outstream) as self._print:
            yield
        self._print = self.outstream.write

    def add_failure(self, task: Task, fail: BaseFail) -> None:
        if not isinstance(fail, TaskFailed | UnmetDependency):  # which the summary explains
            self._say(task.name, fail.get_msg())

    def end_with(self, text: str) -> None:
        if text:
            self._write(f"\n{text}\n" if self._has_spoken else f"{text}\n")

    def _say(self, task: str, text: str) -> None:
        self._has_spoken = True
        self._write(f"{task:<{self._width}}  {text}\n")

    def _write(self, text: str) -> None:
        # A reader that has gone away is no reason to drop a node in the middle of a step.
        with self._turn, suppress(OSError):
            self._print(printable(text))
            self.outstream.flush()
