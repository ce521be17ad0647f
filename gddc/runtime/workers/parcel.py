"""What travels between the owner's machine and a worker."""

from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from gddc.host.files import is_plain_file, write_atomically
from gddc.model.base import Frozen
from gddc.model.rules import SandboxGrants
from gddc.runtime.jobs.job import CallOutcome, CheckOutcome, Job
from gddc.state.ledger.events import Head

Files = dict[str, tuple[int, bytes]]
"""The mode and the content of each path."""


class Cargo(Frozen):
    """What a worker needs besides the job itself."""

    project: str
    object_format: str
    head: Head
    """The job's, as the packs have it."""
    assumes: tuple[str, ...]
    """Commits that `history` leaves out, since every worker had them."""
    history: bytes
    """A git pack of `head.base`, which the worker keeps. It never has hidden examples."""
    work: bytes
    """A pack of the rest, which the worker deletes with the job."""
    files: Files
    """From the root: the executor's scripts, the project's own briefs, and receipt artifacts."""


class Parcel(Frozen):
    job: Job
    cargo: Cargo


class Report(Frozen):
    """What a worker sends back. With no outcome, no checks and no error, nothing was started."""

    outcome: CallOutcome | None = None
    ran: tuple[CheckOutcome, ...] = ()
    work: bytes = b""
    files: Files = {}  # noqa: RUF012 - msgspec copies it
    """Logs and artifacts, from the node's folder of jobs."""
    error: str = ""
    is_lost: bool = False


def read_files(folder: Path, paths: list[Path]) -> Files:
    return {
        str(path.relative_to(folder)): (path.stat().st_mode & 0o777, path.read_bytes())
        for path in paths
        if is_plain_file(path)
    }


def write_files(folder: Path, files: Files) -> None:
    for name, (mode, data) in files.items():
        write_atomically(folder / name, data, mode=mode)


def hiding(job: Job, paths: Iterable[Path]) -> Job:
    fence = job.terms.fence.granting(SandboxGrants(hide=tuple(map(str, paths))))
    return replace(job, terms=replace(job.terms, fence=fence))
