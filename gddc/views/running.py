"""What a node is running now: each job, its time so far, and the last thing that it did."""

import time
from pathlib import Path

import msgspec

from gddc.host.job_output import last_log_line
from gddc.model.plan import PlannedNode
from gddc.model.text import shortened
from gddc.state.query.job_list import JobRecord, jobs_of
from gddc.state.query.project import Project
from gddc.views.clock import clock
from gddc.views.job_words import KEPT_FROM_AGENTS, elsewhere, name_of
from gddc.views.transcripts.reader import ActionReader

# One event, such as a file that was read, can fill the first.
_TAILS = (64 * 1024, 4 * 1024 * 1024)


class Running(msgspec.Struct, frozen=True):
    job: str
    seconds: int
    last_action: str | None
    note: str | None
    """Why the last action cannot be shown."""

    @property
    def time(self) -> str:
        return clock(self.seconds)

    @property
    def line(self) -> str:
        parts = (self.job, self.time, self.last_action or self.note)
        return "  ".join(filter(None, parts))


def running_jobs(project: Project, node: PlannedNode, *, for_agent: bool) -> list[Running]:
    return [_running(job, for_agent) for job in jobs_of(project, node) if not job.is_over]


def _running(job: JobRecord, for_agent: bool) -> Running:
    note = KEPT_FROM_AGENTS if job.secret and for_agent else elsewhere(job)
    action = _last_action(job, job.folder) if job.folder and not note else ""
    seconds = max(int(time.time() - job.at), 0)
    return Running(name_of(job), seconds, shortened(action[:2_000], 100) or None, note or None)


def _last_action(job: JobRecord, folder: Path) -> str:
    if not (job.call and job.call.via == "program"):
        return last_log_line(folder)
    for size in _TAILS:
        reader = ActionReader(folder, job.call.executor, job.cwd)
        reader.events.skip_to_last(size)
        if actions := list(reader.new_actions(is_over=True)):
            return f"{actions[-1].verb} {actions[-1].text}"
    return ""
