"""Shows the commands of init's trial as they run, and how each has ended."""

import shutil
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from gddc.cli.output import echo
from gddc.host.job_output import last_log_line
from gddc.model.node import Check
from gddc.model.text import indented, one_line, shortened
from gddc.runtime.checks.trial import Tried

_MARGIN = "    "
_CLEAR_THE_LINE = "\r\x1b[K"
_REDRAW_SECONDS = 0.25


@contextmanager
def watch(check: Check, job: Path) -> Iterator[None]:
    """In a terminal, one line follows the time and the output."""
    echo(f"  {one_line(check.name)}: {one_line(check.command)}")
    if not sys.stdout.isatty():
        yield
        return
    has_ended = threading.Event()
    drawer = threading.Thread(target=_follow, args=(job, has_ended))
    drawer.start()
    try:
        yield
    finally:
        has_ended.set()
        drawer.join()


def _follow(job: Path, has_ended: threading.Event) -> None:
    started = time.monotonic()
    while not has_ended.wait(_REDRAW_SECONDS):
        room = shutil.get_terminal_size().columns - len(_MARGIN) - 1
        line = shortened(f"{time.monotonic() - started:.0f} s {last_log_line(job)}", room)
        click.echo(f"{_CLEAR_THE_LINE}{_MARGIN}{line}", nl=False)
    click.echo(_CLEAR_THE_LINE, nl=False)


def show(tried: Tried, log: str, *, is_optional: bool) -> None:
    """An optional check that fails asks nothing of the owner, so it gets few lines."""
    ended = tried.exit
    if not tried.remedy:
        echo(f"{_MARGIN}passed in {ended.seconds:.1f} s")
        return
    how = "ran out of time" if ended.how == "timeout" else f"failed (exit {ended.code})"
    lines = [
        f"{'would not start for a node' if ended.ok else how}{', and is left out' * is_optional}"
    ]
    last_lines = tried.last_lines.splitlines()[-3 if is_optional else 0 :]
    lines += [indented("\n".join(last_lines), "> "), f"Log: {log}"]
    lines += [] if is_optional else [tried.remedy[:1].upper() + tried.remedy[1:]]
    echo("\n".join(_MARGIN + line for text in lines for line in text.splitlines()))
