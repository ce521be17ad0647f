"""Runs one job to its end, whatever becomes of the run that started it.

This is a program of its own, and it imports little, since it starts for every call and check.
It reads its orders from standard input, keeps the time limit, caps the log, serves the job's
network, ends whatever the command leaves behind, and writes the exit record last.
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

    from gddc.host.network.proxy import Proxy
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


def masked(data: bytes, secrets: list[bytes]) -> bytes:
    """Each byte becomes a letter, so the text keeps its length, and stays valid JSON or YAML."""
    for secret in secrets:
        data = data.replace(secret, b"MASKED".ljust(len(secret), b"_"))
    return data


class CappedLog:
    """Keeps the head of the output and its tail, with secrets masked.

    The tail joins the log at the end. Until then, so that it can be followed, what comes after the
    head is also in parts of the same size, `log.1`, `log.2` and so on, of which the last two stay.
    """

    def __init__(self, path: str, secrets: list[bytes]) -> None:
        self._path, self._file = path, open(path, "wb", buffering=0)  # noqa: SIM115
        self._room, self._dropped, self._tail = LOG_HALF, 0, bytearray()
        self._in_parts = 0
        self._secrets, self._held = secrets, b""

    def write(self, data: bytes) -> None:
        """An end that may be the start of a secret is held back until more comes."""
        data = masked(self._held + data, self._secrets)
        cut = len(data)
        for secret in self._secrets:
            at = max(len(data) - len(secret), -1)
            while (at := data.find(secret[:1], at + 1, cut)) >= 0:
                cut = at if secret.startswith(data[at:]) else cut
        self._held = data[cut:]
        self._keep(data[:cut])

    def _keep(self, data: bytes) -> None:
        head = data[: self._room]
        self._file.write(head)
        self._room -= len(head)
        self._tail += data[len(head) :]
        excess = max(len(self._tail) - LOG_HALF, 0)
        del self._tail[:excess]
        self._dropped += excess
        self._add_to_parts(data[len(head) :])

    def close(self) -> None:
        self._keep(self._held)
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


class WayOut:
    """The job's side of its private network. The proxy is loaded when the job first connects."""

    def __init__(
        self, imports: list[str], ports: list[int], hosts: list[str], proxies: dict[str, str]
    ) -> None:
        sys.path += imports
        self._ports, self._settings = ports, (hosts, proxies)
        self._info, self._block = os.pipe(), os.pipe()
        self._proxy: Proxy | None = None
        self.listeners: dict[int, int] = {}

    def options(self) -> list[str]:
        """Those with which bubblewrap tells where the network is, and waits until it is served."""
        os.set_inheritable(self._info[1], True)
        os.set_inheritable(self._block[0], True)
        return ["--info-fd", str(self._info[1]), "--block-fd", str(self._block[0])]

    def listen(self) -> None:
        from gddc.host.network.listeners import listen_inside

        os.close(self._info[1])
        self.listeners = listen_inside(self._info[0], self._ports)
        os.write(self._block[1], b".")

    def serve(self, listener: int) -> None:
        from gddc.host.network.proxy import Proxy

        self._proxy = self._proxy or Proxy(*self._settings)
        self._proxy.serve(listener, self.listeners[listener])

    def record(self) -> str:
        """Its part of the exit record. An entry has nothing that JSON would escape."""
        if self._proxy is None:
            return ""
        dialler = self._proxy.dialler
        refused = ", ".join(f'"{entry}"' for entry in list(dialler.refused))
        return f', "refused": [{refused}], "has_connected": {str(dialler.has_connected).lower()}'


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
    except ProcessLookupError, PermissionError:
        pass


def _processes() -> list[tuple[int, int, int]]:
    """The id, parent and group of each process. Linux only."""
    found = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{name}/stat", "rb") as file:
                _, parent, group, *_ = file.read().rpartition(b")")[2].split()
        except OSError, ValueError:
            continue
        found.append((int(name), int(parent), int(group)))
    return found


def _watch(
    child: int,
    output: int,
    wake: int,
    log: CappedLog,
    limits: tuple[float, int, bool],
    way_out: WayOut | None,
) -> tuple[str, int]:
    seconds, gentle, wrapped = limits
    deadline, how = time.monotonic() + seconds, "exited"
    sources = [output, wake, *(way_out.listeners if way_out else ())]
    while True:
        ended, status = os.waitpid(child, os.WNOHANG)
        if ended:
            return how, os.waitstatus_to_exitcode(status)
        told_to_stop = False
        for source in select.select(sources, [], [], max(deadline - time.monotonic(), 0))[0]:
            if way_out and source in way_out.listeners:
                way_out.serve(source)
                sources.remove(source)
            elif source == wake:
                told_to_stop = signal.SIGTERM in os.read(source, 65_536)
            elif data := os.read(source, 65_536):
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
    folder, command, limits, held, outlives, network, secrets = marshal.load(sys.stdin.buffer)
    if not outlives:
        _prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
    for descriptor in held:
        os.set_inheritable(descriptor, False)
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)
    log = CappedLog(f"{folder}/log", secrets)
    output, output_end = os.pipe()
    way_out = WayOut(*network) if network else None
    if way_out:
        command[0][1:1] = way_out.options()
    began = time.monotonic()
    _record(f"{folder}/started", f"{os.getpid()} 0")
    child = os.fork()
    if child == 0:
        _become(output_end, *command)
    os.close(output_end)
    try:
        _record(f"{folder}/started", f"{os.getpid()} {child}")
        if way_out:
            way_out.listen()
        how, code = _watch(child, output, wake, log, limits, way_out)
    finally:
        _end_descendants(child)
    while select.select([output], [], [], 0)[0] and (data := os.read(output, 65_536)):
        log.write(data)
    log.close()
    took = time.monotonic() - began
    ending = f'"how": "{how}", "code": {code}, "seconds": {took:.3f}'
    _record(f"{folder}/exit.json", f"{{{ending}{way_out.record() if way_out else ''}}}")
    os._exit(0)  # all is written, and Python's own teardown would hold up the node
