"""What travels between the owner's machine and a worker."""

from pathlib import Path

from gddc.executors.packet import Packet
from gddc.host.files import is_plain_file, write_atomically
from gddc.model.base import Frozen
from gddc.model.plan import Plan
from gddc.runtime.jobs.call_job import Outcome
from gddc.runtime.jobs.check_job import Due, Ran
from gddc.state.ledger.events import CallStarted, Head

Files = dict[str, tuple[int, bytes]]
"""The mode and the content of each path."""


class CallOrder(Frozen):
    started: CallStarted
    packet: Packet
    artifacts: Files


class Job(Frozen):
    project: str
    plan: Plan
    """Only the node, and the rules that confine it."""
    hidden: str
    guarded: dict[str, str]
    """The owner's own paths, which a worker on the same machine must guard as well."""
    object_format: str
    head: Head
    assumes: tuple[str, ...]
    """Commits that `history` leaves out, since every worker had them."""
    history: bytes
    """A git pack of `head.base`, which the worker keeps. It never has hidden examples."""
    work: bytes
    """A pack of the rest, which the worker deletes with the job."""
    files: Files
    """From the root: the executor's scripts, and the project's own briefs."""
    call: CallOrder | None = None
    checks: tuple[Due, ...] = ()
    stops_at_red: bool = True
    is_secret: bool = False


class Report(Frozen):
    """With no outcome, no checks and no error, nothing was started."""

    outcome: Outcome | None = None
    ran: tuple[Ran, ...] = ()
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


def write_files(folder: Path, files: Files) -> dict[str, Path]:
    for name, (mode, data) in files.items():
        write_atomically(folder / name, data, mode=mode)
    return {name: folder / name for name in files}
