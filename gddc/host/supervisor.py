"""Runs one job to its end, whatever becomes of the run that started it.

This is a program of its own, and it imports little, since it starts for every call and check.
It reads its orders from standard input, keeps the time limit, caps the log, ends whatever the
command leaves behind, and writes the exit record last.
"""

import ctypes
import marshal
import os
import select
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
else:
    import _signal as signal  # the same without enums, which would take a third of the start

LOG_HALF = 512 * 1024
GRACE_SECONDS = 2.0
CANNOT_START = 127

_LINUX = sys.platform == "linux"
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER, _PR_SET_NO_NEW_PRIVS = 1, 36, 38
_LANDLOCK_RESTRICT_SELF = 446
_CAPABILITY_VERSION_3 = 0x20080522
_libc = ctypes.CDLL(None, use_errno=True)


class CappedLog:
    """Keeps the head of the output and its tail.

    The tail joins the log at the end. Until then, so that it can be followed, what comes after the
    head is also in parts of the same size, `log.1`, `log.2` and so on, of which the last two stay.
    """

    def __init__(self, path: str) -> None:
        self._path, self._file = path, open(path, "wb", buffering=0)  # noqa: SIM115
        self._room, self._dropped, self._tail = LOG_HALF, 0, bytearray()
        self._in_parts = 0

    def write(self, data: bytes) -> None:
        head = data[: self._room]
        self._file.write(head)
        self._room -= len(head)
        self._tail += data[len(head) :]
        excess = max(len(self._tail) - LOG_HALF, 0)
        del self._tail[:excess]
        self._dropped += excess
        self._add_to_parts(data[len(head) :])

    def close(self) -> None:
        gap = f"\n[{self._dropped:,} bytes left out]\n" if self._dropped else ""
        self._file.write(gap.encode() + self._tail)
        self._file.close()
        newest = 1 + (self._in_parts - 1) // LOG_HALF
        for number in (newest - 1, newest) if self._in_parts else ():
            self._drop_part(number)

    def _add_to_parts(self, data: bytes) -> None:
        while data:
            full, used = divmod(self._in_parts, LOG_HALF)
            piece, data = data[: LOG_HALF - used], data[LOG_HALF - used :]
            self._in_parts += len(piece)
            if not used:
                self._drop_part(full - 1)
            try:
                with open(f"{self._path}.{full + 1}", "ab") as part:
                    part.write(piece)
            except OSError:  # `git clean` or a full disk must not end the job
                continue

    def _drop_part(self, number: int) -> None:
        try:  # noqa: SIM105
            os.unlink(f"{self._path}.{number}")
        except OSError:
            pass


def _prctl(option: int, value: int) -> None:
    if _LINUX and _libc.prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0))):
        raise OSError(ctypes.get_errno(), f"prctl {option} was refused")


def _enter_landlock(ruleset: int) -> None:
    """Root also gives up its capabilities, with which it could read what Landlock hides."""
    _prctl(_PR_SET_NO_NEW_PRIVS, 1)
    header, none = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0), (ctypes.c_uint32 * 6)()
    if _libc.capset(header, none) or _libc.syscall(_LANDLOCK_RESTRICT_SELF, ruleset, 0):
        raise OSError(ctypes.get_errno(), "Landlock was refused")


def _become(
    output: int,
    argv: list[str],
    cwd: str,
    env: dict[str, str],
    streams: tuple[str, str],
    ruleset: int,
) -> None:
    try:
        os.dup2(output, 2)
        os.dup2(os.open(streams[0], os.O_RDONLY), 0)
        appending = os.O_WRONLY | os.O_CREAT | os.O_APPEND
        os.dup2(os.open(streams[1], appending, 0o644) if streams[1] else output, 1)
        os.setsid()
        _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        for number in (signal.SIGINT, signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        os.chdir(cwd)
        if ruleset >= 0:
            _enter_landlock(ruleset)
        os.execvpe(argv[0], argv, env)
    except (OSError, ValueError) as error:
        os.write(2, f"gddc: cannot start {argv[0]}: {error}\n".encode(errors="replace"))
    finally:
        os._exit(CANNOT_START)


def _send(target: int, number: int) -> None:
    """A negative target is a process group."""
    try:  # noqa: SIM105
        os.kill(target, number)
    except (ProcessLookupError, PermissionError):
        pass


def _processes() -> list[tuple[int, int, int]]:
    """The id, parent and group of each process. Linux only."""
    found = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{name}/stat", "rb") as file:
                _, parent, group, *_ = file.read().rpartition(b")")[2].split()
        except (OSError, ValueError):
            continue
        found.append((int(name), int(parent), int(group)))
    return found


def _watch(
    child: int, output: int, wake: int, log: CappedLog, seconds: float, gentle: int, wrapped: bool
) -> tuple[str, int]:
    deadline, how, sources = time.monotonic() + seconds, "exited", [output, wake]
    while True:
        ended, status = os.waitpid(child, os.WNOHANG)
        if ended:
            return how, os.waitstatus_to_exitcode(status)
        told_to_stop = False
        for source in select.select(sources, [], [], max(deadline - time.monotonic(), 0))[0]:
            data = os.read(source, 65_536)
            if source == wake:
                told_to_stop = signal.SIGTERM in data
            elif data:
                log.write(data)
            else:
                sources.remove(output)
        late = time.monotonic() >= deadline
        if how == "exited" and (told_to_stop or late):
            how = "interrupted" if told_to_stop else "timeout"
            inner = (
                (pid for pid, _, group in _processes() if group == child != pid)
                if wrapped
                else [-child]
            )
            for target in inner:
                _send(target, gentle)
            deadline = time.monotonic() + GRACE_SECONDS
        elif late:
            os.kill(child, signal.SIGKILL)
            deadline = time.monotonic() + GRACE_SECONDS


def _end_descendants(leader: int) -> None:
    """On Linux, orphans that left the group become this process's children."""
    _send(-leader, signal.SIGKILL)
    while _LINUX:
        try:
            if os.waitpid(-1, os.WNOHANG)[0]:
                continue
        except ChildProcessError:
            return
        for pid, parent, _ in _processes():
            if parent == os.getpid():
                _send(pid, signal.SIGKILL)
        time.sleep(0.001)


def _record(path: str, text: str) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)  # `git clean` may have run meanwhile
    with open(f"{path}.partial", "w") as file:
        file.write(text)
    os.replace(f"{path}.partial", path)


def main() -> None:
    wake, waker = os.pipe()
    os.set_blocking(waker, False)
    signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    folder, command, limits, held, outlives = marshal.load(sys.stdin.buffer)
    if not outlives:
        _prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
    for descriptor in held:
        os.set_inheritable(descriptor, False)
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)
    log = CappedLog(f"{folder}/log")
    output, output_end = os.pipe()
    began = time.monotonic()
    _record(f"{folder}/started", f"{os.getpid()} 0")
    child = os.fork()
    if child == 0:
        _become(output_end, *command)
    os.close(output_end)
    try:
        _record(f"{folder}/started", f"{os.getpid()} {child}")
        how, code = _watch(child, output, wake, log, *limits)
    finally:
        _end_descendants(child)
    while select.select([output], [], [], 0)[0] and (data := os.read(output, 65_536)):
        log.write(data)
    log.close()
    took = time.monotonic() - began
    _record(f"{folder}/exit.json", f'{{"how": "{how}", "code": {code}, "seconds": {took:.3f}}}')
