"""A node's calls, checks and release steps, in order.

The ledger has each call from its start, and each check from its end. The labels in the jobs'
folders add the check that runs now, and what the ledger never has, such as a `setup` that passed.
"""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from gddc.host.jobs import Exit, Label, exit_of, label_of
from gddc.model.base import Frozen
from gddc.model.plan import PlannedNode
from gddc.state.ledger import events as ev
from gddc.state.query.activity import is_in_hand, subject_of_releases
from gddc.state.query.project import Project


class JobRecord(Frozen):
    """What is known of a job that runs or has run, for those who watch it."""

    names: tuple[str, ...]
    """What tells it from the others: its row, its label, or both. Either may come first."""
    title: str
    at: float
    folder: Path | None = None
    """None if it never had one, or if a later job has taken it over."""
    command: str = ""
    cwd: str = ""
    secret: bool = False
    variant: int = 0
    call: ev.CallStarted | None = None
    url: str = ""
    """Where an agent that works from issues was asked."""
    result: ev.CallEnded | ev.Checked | ev.StepEnded | None = None
    exit: Exit | None = None
    """What its supervisor says, if it ran on this machine and is over."""

    @property
    def is_over(self) -> bool:
        return bool(self.result or self.exit)


def jobs_of(project: Project, node: PlannedNode) -> list[JobRecord]:
    """The node's jobs and those of its variants, oldest first."""
    jobs = [job for unit in node.units for job in _own_jobs(project, unit)]
    return sorted([*jobs, *_release_steps(project, node)], key=lambda job: job.at)


def _own_jobs(project: Project, node: PlannedNode) -> list[JobRecord]:
    home = project.layout.folder(node.subject) / "jobs"
    labels = {path.name: label for path in home.glob("*") if (label := label_of(path))}
    rows = project.ledger.timed_events(node.subject)
    ends = {row.job: row for _, row in rows if isinstance(row, ev.CallEnded)}
    urls = {row.job: row.url for _, row in rows if isinstance(row, ev.Asked)}
    jobs = []
    for number, (at, row) in enumerate(rows):
        names = (f"{node.subject} row {number}",)
        if isinstance(row, ev.CallStarted):
            job = JobRecord(names, f"{row.executor} as {row.role}", at, home / row.job, call=row)
            job = replace(job, url=urls.get(row.job, ""), result=ends.get(row.job))
            label = labels.pop(row.job, None)
        elif isinstance(row, ev.Checked):
            # Each `setup` takes the folder of the one before.
            is_its_own = row.job in labels and labels[row.job].at <= at
            label = labels.pop(row.job) if is_its_own else None
            folder = home / row.job if label or row.job not in ("", "setup") else None
            job = JobRecord(names, f"{row.gate} {row.name}", at, folder, row.command)
            job = replace(job, secret=row.secret, result=row)
        else:
            continue
        jobs.append(_labelled(job, label))
    for name, label in labels.items():
        where = {"g0": " on main", "tests": " with only the tests"}.get(name.partition("-")[0], "")
        title = label.title + where
        jobs.append(_labelled(JobRecord((), title, label.at, home / name), label))
    jobs.sort(key=lambda job: job.at)
    may_run = is_in_hand(project.layout, node.subject)
    return [
        replace(_with_exit(job, may_run and job is jobs[-1]), variant=node.variant) for job in jobs
    ]


def _release_steps(project: Project, node: PlannedNode) -> Iterator[JobRecord]:
    """Those that it started, and those of a release that it was part of."""
    is_released = not {"pre", "release"}.isdisjoint(project.plan.recipe(node).built_gates)
    work = project.find_work_repo(node.graph) if is_released else None
    if work is None or node.variant:
        return
    subject, aboard = subject_of_releases(work), False
    steps: list[tuple[JobRecord, str] | None] = []
    for at, row in project.ledger.timed_events(work.subject):
        match row:
            case ev.ReleaseStarted() | ev.ReleaseEnded():
                aboard = isinstance(row, ev.ReleaseStarted) and node.key in row.nodes
            case ev.StepStarted():
                folder = project.layout.folder(subject) / row.job
                job = JobRecord((row.job,), f"release step {row.name}", at, folder)
                steps.append((job, row.node) if aboard or row.node == node.key else None)
            case ev.StepEnded() if step := steps[-1]:
                ran = row.outcome != "simulated"
                steps[-1] = (replace(step[0], result=row), step[1]) if ran else None
    for job, starter in filter(None, steps):
        may_run = any(is_in_hand(project.layout, each) for each in (starter, subject))
        yield _with_exit(_labelled(job, label_of(job.folder) if job.folder else None), may_run)


def _labelled(job: JobRecord, label: Label | None) -> JobRecord:
    if label is None:
        return job
    return replace(
        job,
        names=(*job.names, f"{job.folder} at {label.at}"),
        at=label.at,
        command=label.command,
        cwd=label.cwd,
        secret=job.secret or label.secret,
    )


def _with_exit(job: JobRecord, may_run: bool) -> JobRecord:
    """Adds how it ended. Learn `may_run` first, or a job that has just ended seems lost."""
    call = job.call
    if job.folder is None or (call and (call.on_a_worker or call.via == "issue")):
        return job
    if call and may_run and not job.result:  # the run that has it will record more than its exit
        return job
    ended = exit_of(job.folder) if job.folder.exists() else Exit("lost")
    has_no_record = ended.how in ("lost", "unstarted")
    return job if has_no_record and (may_run or job.result) else replace(job, exit=ended)
