"""In a terminal, a footer under the run's lines that shows what is running, and for how long."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

from rich.console import Console
from rich.live import Live
from rich.text import Text

from gddc.runtime.run import Run
from gddc.views.clock import clock


@contextmanager
def footer(run: Run, stream: TextIO) -> Iterator[Callable[[str], object]]:
    """Gives the function that prints above it."""

    def running() -> Text:
        jobs, now = sorted(run.jobs.running.copy().items()), time.monotonic()
        lines = (f"▶ {subject}  {what}  {clock(now - began)}" for subject, (what, began) in jobs)
        return Text("\n".join(lines), "cyan", no_wrap=True, overflow="ellipsis")

    console = Console(file=stream, highlight=False, soft_wrap=True)
    with Live(
        console=console,
        get_renderable=running,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    ):
        yield lambda line: console.print(Text(line), end="")
