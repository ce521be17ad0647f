"""A node's jobs as readable lines: a heading, what the job printed or did, and how it ended.

Only gddc's own lines start at the margin, so nothing that a job prints can pass for one.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

from gddc.host.job_output import LogReader
from gddc.host.jobs import log_tail
from gddc.host.layout import Layout
from gddc.model.text import printable, shortened
from gddc.state.ledger import events as ev
from gddc.state.query.job_list import JobRecord
from gddc.views.job_words import KEPT_FROM_AGENTS, elsewhere, ending_of, heading_of
from gddc.views.transcripts.action import Action
from gddc.views.transcripts.reader import ActionReader

_MARGIN = "    "
_VERB_WIDTH = 10
_LAST_WORDS = 10


class Logs:
    """Turns jobs into lines to print. It gives each line once, however often it is asked."""

    def __init__(self, layout: Layout, *, for_agent: bool) -> None:
        self._layout, self._for_agent = layout, for_agent
        self._known: dict[str, _JobLog] = {}
        self._current: _JobLog | None = None

    def leave_out(self, jobs: Iterable[JobRecord]) -> None:
        for job in jobs:
            self._log_of(job).is_done = True

    def new_lines(self, jobs: Iterable[JobRecord]) -> Iterator[str]:
        for job in jobs:
            log = self._log_of(job)
            if log.is_done:
                continue
            if not log.has_heading:
                yield from self._turn_to(log, job)
            for line in log.new_lines(job):
                if log is not self._current:  # variants run side by side
                    yield from self._turn_to(log, job)
                yield line

    def _turn_to(self, log: _JobLog, job: JobRecord) -> Iterator[str]:
        if self._current:
            yield ""
        yield f"== {heading_of(job)}{' (continued)' * log.has_heading}"
        self._current, log.has_heading = log, True

    def _log_of(self, job: JobRecord) -> _JobLog:
        known = next(filter(None, map(self._known.get, job.names)), None)
        log = known or _JobLog(self._layout, self._for_agent)
        self._known |= dict.fromkeys(job.names, log)
        return log


class _JobLog:
    def __init__(self, layout: Layout, for_agent: bool) -> None:
        self.has_heading = self.is_done = False
        self._layout, self._for_agent = layout, for_agent
        self._notes: set[str] = set()
        self._output: LogReader | None = None
        self._actions: ActionReader | None = None
        self._last_action: Action | None = None

    def new_lines(self, job: JobRecord) -> Iterator[str]:
        yield from self._body(job)
        if job.is_over:
            self.is_done = True
            yield f"-- {ending_of(job)}"

    def _body(self, job: JobRecord) -> Iterator[str]:
        if job.secret and self._for_agent:
            yield from self._note(KEPT_FROM_AGENTS)
        elif note := elsewhere(job):
            yield from self._note(note)
        elif job.folder is None:
            yield from _indented(_kept_in_ledger(job))
        elif not (job.folder / "log").exists():
            yield from self._missing(job, job.folder)
        elif job.call and job.call.via == "program":
            yield from self._transcript(job, job.folder, job.call.executor)
        else:
            self._output = self._output or LogReader(job.folder)
            for line in self._output.new_lines(job.is_over):
                yield from _indented(line) if line else [""]

    def _missing(self, job: JobRecord, folder: Path) -> Iterator[str]:
        if _had_a_log(job, folder):
            place = self._layout.shown(folder)
            yield from self._note(f"its log is no longer in {place}, as after `git clean`")
        yield from _indented(_kept_in_ledger(job))

    def _transcript(self, job: JobRecord, folder: Path, executor: str) -> Iterator[str]:
        reader = self._actions = self._actions or ActionReader(folder, executor, job.cwd)
        for action in reader.with_retries(job.is_over):
            self._last_action = action
            yield from _action_lines(action)
        if not job.is_over:
            return
        last, path = self._last_action, reader.events.path
        if last is None and path.exists() and path.stat().st_size:
            yield from self._note(f"gddc knows none of the events in {self._layout.shown(path)}")
        ended = job.result if isinstance(job.result, ev.CallEnded) else job.exit
        if ended and ended.code and not (last and last.verb == "error"):
            last_words = _kept_in_ledger(job) or log_tail(folder)
            yield from _indented(last_words)[-_LAST_WORDS:]

    def _note(self, text: str) -> Iterator[str]:
        if text not in self._notes:
            self._notes.add(text)
            yield f"-- {text}"


def _had_a_log(job: JobRecord, folder: Path) -> bool:
    if isinstance(job.result, ev.CallEnded):
        return job.result.how not in ("unstarted", "lost")
    if job.call and not folder.exists():  # a call's folder is made before its row
        return True
    return bool(job.result or (job.exit and job.exit.ran_its_course))


def _kept_in_ledger(job: JobRecord) -> str:
    """The end of a job's output, which the ledger keeps if the job failed."""
    if isinstance(job.result, ev.CallEnded):
        return job.result.tail
    return job.result.output if job.result else ""


def _action_lines(action: Action) -> list[str]:
    text = action.text if action.verb == "said" else shortened(action.text[:4_000], 200)
    first, *more = printable(text).split("\n")
    lines = [f"{action.verb:<{_VERB_WIDTH}}{first}", *(" " * _VERB_WIDTH + line for line in more)]
    return [(_MARGIN + line).rstrip() for line in lines]


def _indented(text: str) -> list[str]:
    return [(_MARGIN + line).rstrip() for line in printable(text).splitlines()]
