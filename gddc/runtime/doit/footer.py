"""In a terminal, a footer under the run's lines that shows what is running, and for how long."""

import time
from typing import TextIO

from rich.console import Console
from rich.live import Live
from rich.text import Text

from gddc.runtime.run import Run
from gddc.views.clock import clock


class Footer:
    def __init__(self, run: Run, stream: TextIO) -> None:
        self._run = run
        console = Console(file=stream, highlight=False, soft_wrap=True)
        self._live = Live(
            console=console,
            get_renderable=self._lines,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._live.start()

    def print(self, line: str) -> None:
        self._live.console.print(Text(line), end="")

    def close(self) -> None:
        self._live.stop()

    def _lines(self) -> Text:
        lines = []
        for subject, (what, began) in sorted(self._run.running.copy().items()):
            lines.append(f"▶ {subject}  {what}  {clock(time.monotonic() - began)}")
        return Text("\n".join(lines), "cyan", no_wrap=True, overflow="ellipsis")
