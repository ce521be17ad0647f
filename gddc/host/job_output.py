"""Reads what a job prints, while it runs or later, from where the last read ended."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from gddc.host.files import read_if_there
from gddc.host.supervisor import LOG_HALF

_GAP = re.compile(rb"\n\[([\d,]+) bytes left out\]\n")
_LONGEST_LOG_LINE = 16_000
_LONGEST_EVENT = 20_000_000


class LogReader:
    """The lines of the supervisor's capped log. One line stands for each stretch that is gone."""

    def __init__(self, job: Path) -> None:
        self._job, self._position, self._unfinished = job, 0, b""

    def new_lines(self, is_over: bool) -> Iterator[str]:
        for start, data in _stretches(self._job, is_over):
            if start > self._position:
                yield from self._finish_line()
                yield f"[{start - self._position:,} bytes left out]"
                self._position = start
            new = data[self._position - start :]
            self._position += len(new)
            *lines, self._unfinished = (self._unfinished + new).split(b"\n")
            yield from map(_as_last_drawn, lines)
        if is_over or len(self._unfinished) > _LONGEST_LOG_LINE:
            yield from self._finish_line()

    def _finish_line(self) -> Iterator[str]:
        if self._unfinished:
            yield _as_last_drawn(self._unfinished)
        self._unfinished = b""


def last_log_line(job: Path) -> str:
    """The last line that a running job printed. It may be unfinished, as a row of dots is."""
    end = b"".join(data for _, data in _stretches(job, is_over=False)[-2:])[-_LONGEST_LOG_LINE:]
    return _as_last_drawn(end.rstrip().rpartition(b"\n")[2])


def _as_last_drawn(line: bytes) -> str:
    """The line as a terminal would leave it: a progress bar redraws after each carriage return."""
    return line.rstrip(b"\r").rpartition(b"\r")[2].decode(errors="replace")


def _stretches(job: Path, is_over: bool) -> list[tuple[int, bytes]]:
    """What is kept of the output, each stretch with its place in the whole."""
    log = read_if_there(job / "log") or b""
    head, rest = log[:LOG_HALF], log[LOG_HALF:]
    if len(head) < LOG_HALF:
        return [(0, head)]
    if is_over and rest:
        gap = _GAP.match(rest) if len(rest) > LOG_HALF else None
        dropped = int(gap[1].replace(b",", b"")) if gap else 0
        return [(0, head), (LOG_HALF + dropped, rest[-LOG_HALF:])]
    suffixes = (path.suffix[1:] for path in job.glob("log.*"))
    numbers = sorted(int(suffix) for suffix in suffixes if suffix.isdigit())
    parts = [(n * LOG_HALF, read_if_there(job / f"log.{n}")) for n in numbers]
    return [(0, head), *((start, data) for start, data in parts if data)]


class EventReader:
    """The JSON values of a program's transcript, one to a line. Any other line is passed over."""

    def __init__(self, path: Path) -> None:
        self.path, self._position = path, 0

    def skip_to_last(self, size: int) -> None:
        """Skips ahead, so that only the last `size` bytes are left to read."""
        try:
            self._position = max(self.path.stat().st_size - size, 0)
        except FileNotFoundError:
            self._position = 0

    def new_events(self, is_over: bool) -> Iterator[object]:
        try:
            file = self.path.open("rb")
        except FileNotFoundError:
            return
        with file:
            file.seek(self._position)
            while line := file.readline(_LONGEST_EVENT):
                if not (is_over or line.endswith(b"\n") or len(line) == _LONGEST_EVENT):
                    return  # it is still being written
                self._position += len(line)
                try:
                    yield json.loads(line.decode(errors="replace"))
                except ValueError, RecursionError:
                    continue
