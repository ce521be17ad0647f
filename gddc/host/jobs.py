"""Starts, adopts and stops supervised jobs. A job is a folder with a log and an exit record."""

import contextlib
import marshal
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

import msgspec

from gddc.host import locks
from gddc.host.files import read_if_there, write_atomically
from gddc.host.layout import Layout
from gddc.host.locks import LockKind
from gddc.host.network import PROXY_PORT
from gddc.host.sandbox.policy import Access
from gddc.model.base import Frozen
from gddc.model.hosts import local_ports
from gddc.model.text import printable

# As a script it would be compiled anew for every job.
_START = "import sys; sys.path.append(sys.argv[1]); import supervisor; supervisor.main()"
_SUPERVISOR = (sys.executable, "-I", "-S", "-c", _START, str(Path(__file__).parent))


class Network(Frozen):
    """The private network that a supervisor keeps for its job."""

    hosts: list[str]
    proxies: dict[str, str]
    """The owner's own proxy variables, by their names in lower case."""

    def as_orders(self) -> tuple[list[str], list[int], list[str], dict[str, str]]:
        return _imports(), list({PROXY_PORT, *local_ports(self.hosts)}), self.hosts, self.proxies


@cache
def _imports() -> list[str]:
    """Where a supervisor finds the proxy, since it starts with a bare path."""
    h11 = find_spec("h11")
    assert h11 and h11.origin
    return [str(Path(__file__).parents[2]), str(Path(h11.origin).parents[1])]


class Launch(Frozen):
    """A command as the supervisor starts it, confinement included."""

    argv: list[str]
    cwd: Path
    env: dict[str, str]
    ruleset: int = -1
    """A Landlock ruleset's descriptor, or -1."""
    stdout: Path | None = None
    """A file for standard output, which otherwise joins the capped log."""
    gentle: int = signal.SIGTERM
    """The signal that asks it to stop."""
    wrapped: bool = False
    """The first process only holds the sandbox, and would take the rest with it at once."""
    network: Network | None = None
    secrets: tuple[bytes, ...] = ()
    """What is masked in its log."""


class Exit(Frozen):
    how: Literal["exited", "timeout", "interrupted", "lost", "unstarted"]
    """`lost`: it started, and its supervisor died before it could say more."""
    code: int = -1
    seconds: float = 0
    refused: tuple[str, ...] = ()
    """The hosts that its proxy refused, each as the entry that would list it."""
    has_connected: bool = False
    """Its proxy reached some host for it."""

    @property
    def ok(self) -> bool:
        return self.how == "exited" and self.code == 0

    @property
    def ran_its_course(self) -> bool:
        return self.how in ("exited", "timeout")


class Label(Frozen):
    """What a job is, for those who watch it. The ledger has a check only once it has ended."""

    title: str
    command: str
    cwd: str
    at: float
    secret: bool = False
    """It runs with the hidden examples."""
    hosts: tuple[str, ...] = ()
    files: tuple[tuple[str, Access], ...] = ()
    """What its fence granted, for whoever asks later why it failed."""


def write_label(job: Path, label: Label) -> None:
    write_atomically(job / "label.json", msgspec.json.encode(label))


def label_of(job: Path) -> Label | None:
    data = read_if_there(job / "label.json")
    return msgspec.json.decode(data, type=Label) if data else None


def exit_of(job: Path) -> Exit:
    """How a job ended, once no supervisor has it."""
    if data := read_if_there(job / "exit.json"):
        return msgspec.json.decode(data, type=Exit)
    return Exit("lost" if (job / "started").exists() else "unstarted")


def log_tail(job: Path, lines: int = 60) -> str:
    data = (read_if_there(job / "log") or b"")[-8_000:]
    return "\n".join(printable(data.decode(errors="replace")).strip().splitlines()[-lines:])


class Jobs:
    """The jobs of one process. Each subject, such as a node, runs one at a time."""

    def __init__(self, layout: Layout) -> None:
        self.stop = threading.Event()
        self.outlive = True
        """Whether a job goes on if this process is killed. Only Linux can say no."""
        self.running: dict[str, tuple[str, float]] = {}
        """What each subject is running, and since when."""
        self._layout = layout
        self._supervisors: set[subprocess.Popen[bytes]] = set()

    def run(
        self,
        subject: str,
        job: Path,
        launch: Launch,
        stdin: Path,
        seconds: float,
        held: Sequence[locks.Lock],
    ) -> Exit:
        """Runs a job to its end. It keeps the locks `held`, should this process be killed."""
        job.mkdir(parents=True, exist_ok=True)
        with self._alone(subject) as busy, locks.wait_for([job / "alive"], self.stop) as alive:
            write_atomically(
                self._layout.folder(subject) / "job",
                os.fsencode(job.relative_to(self._layout.state)),
            )
            private = [lock.descriptor for lock in (busy, *held)]
            private += [launch.ruleset] if launch.ruleset >= 0 else []
            streams = (str(stdin), str(launch.stdout or ""))
            command = (launch.argv, str(launch.cwd), launch.env, streams, launch.ruleset)
            limits = (seconds, int(launch.gentle), launch.wrapped)
            network = launch.network.as_orders() if launch.network else None
            orders = (
                str(job),
                command,
                limits,
                private,
                self.outlive,
                network,
                list(launch.secrets),
            )
            with (job / "supervisor.log").open("wb") as errors:
                process = subprocess.Popen(
                    _SUPERVISOR,
                    stdin=subprocess.PIPE,
                    stdout=errors,
                    stderr=errors,
                    pass_fds=[alive.descriptor, *private],
                    start_new_session=True,
                )
            self._supervisors.add(process)
            if self.stop.is_set():
                process.terminate()
            process.communicate(marshal.dumps(orders))
            self._supervisors.discard(process)
        self._end_strays(job)
        return exit_of(job)

    def wait_for_earlier(self, subject: str) -> None:
        """Lets the job of a killed run finish."""
        try:
            with self._alone(subject):
                if job := self._latest(subject):
                    self._end_strays(job)
        except locks.InterruptedRunError:
            self.end(subject)
            raise

    def is_busy(self, subject: str) -> bool:
        return self._layout.locks.is_held(LockKind.JOB, subject)

    def end(self, subject: str) -> None:
        """Ends the subject's job, whichever process started it."""
        job = self._latest(subject)
        if job and exit_of(job).how == "lost" and self.is_busy(subject):
            with contextlib.suppress(ProcessLookupError):
                os.kill(_process_ids(job)[0], signal.SIGTERM)

    def interrupt(self) -> None:
        self.stop.set()
        for process in list(self._supervisors):
            process.terminate()

    def _alone(self, subject: str) -> locks.Lock:
        return self._layout.locks.wait_for(LockKind.JOB, subject, stop=self.stop)

    def _latest(self, subject: str) -> Path | None:
        name = read_if_there(self._layout.folder(subject) / "job")
        return self._layout.state / os.fsdecode(name) if name else None

    def _end_strays(self, job: Path) -> None:
        """Kills the command's processes, which live on if the supervisor itself was killed.

        They inherited the `alive` lock, which shows that the recorded group is still theirs.
        """
        if (
            exit_of(job).how == "lost"
            and locks.is_held(job / "alive")
            and (group := _process_ids(job)[1])
        ):
            with contextlib.suppress(ProcessLookupError):
                os.killpg(group, signal.SIGKILL)


def _process_ids(job: Path) -> list[int]:
    """The supervisor's, and the command's."""
    return [int(word) for word in (job / "started").read_text().split()]
