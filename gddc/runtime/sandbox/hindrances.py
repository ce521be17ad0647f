"""Finds out what the sandbox withheld from a job, and tells its owner the line that grants it.

The proxy knows the hosts that it refused. For the rest there is only the job's log.
"""

import os
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from gddc.host.files import read_if_there
from gddc.host.jobs import Exit, label_of, log_tail
from gddc.host.sandbox.policy import Fence, Policy
from gddc.host.sandbox.toolchains import is_inside, is_too_wide
from gddc.model.errors import GddcError
from gddc.model.hosts import local_ports
from gddc.model.sources import RULES
from gddc.model.text import indented, one_line, quoted, saved_text, some
from gddc.runtime.jobs.job import FenceLog
from gddc.runtime.jobs.site import Site
from gddc.runtime.sandbox.file_access import closed_to_jobs
from gddc.runtime.sandbox.search_path import borrowed_by
from gddc.state.ledger.events import Hindrance

_NO_ROUTE = re.compile(
    r"Network is unreachable|ENETUNREACH|EAI_AGAIN|Temporary failure in name resolution"
    r"|Could not resolve host|UnknownHostException|(?:Cannot|failed to) connect to the [Dd]ocker"
    r"|Failed to connect to (?!localhost|127\.|::1|0\.0\.0\.0)"
)
_NO_SERVER = re.compile(r"(?i)connection refused|ECONNREFUSED|failed to connect|couldn't connect")
_NO_FILE = re.compile(
    r"No such file|ENOENT|not found|Permission denied|EACCES|Read-only file|EROFS"
)
_NO_MODULE = re.compile(r"No module named '?(\w+)")
_PATH = re.compile(r"""(?<![\w./:-])/[^\s'"`:;,()<>\u2018\u2019]+""")
_DOCKER = "/var/run/docker.sock"
_WHO_NEEDS_IT = "SSH, Docker and clients that ignore proxies need it"
_LISTENING, _MOST = "0A", 20


class FenceError(GddcError):
    """A job has failed for want of these, which no Builder can mend."""

    def __init__(
        self, site: Site, what: str, said: str, wanted: Sequence[Hindrance], executor: str = ""
    ) -> None:
        self.hindrances = tuple(wanted)
        lines = (
            f"{what}, and the sandbox kept it from {in_words(wanted)}. No try was spent.",
            indented(said, "> "),
            *lines_that_grant(site, wanted, executor),
            f"If that is not why it failed, go on without: gddc launch {site.terms.node.key}",
        )
        super().__init__("\n".join(filter(None, lines)))


def fence_log(site: Site, job: Path, ended: Exit) -> FenceLog:
    if not site.terms.fence.is_on or not (label := label_of(job)):
        return FenceLog()
    fence, log = replace(site.terms.fence, hosts=label.hosts), log_tail(job)
    found = [Hindrance("hosts", entry) for entry in ended.refused if entry not in fence.hosts]
    if fence.has_own_network:
        if _NO_ROUTE.search(log) or set(ended.refused) & set(fence.hosts):
            found.append(Hindrance("network", "shared"))
        elif _NO_SERVER.search(log):
            found += _services_named_in(log, fence)
    lines = list(filter(_NO_FILE.search, log.splitlines()))
    modules = set(_NO_MODULE.findall(log))
    if lines or modules:
        policy = Policy({Path(name): level for name, level in label.files})
        found += _files_named_in(_with_libraries(lines, modules), site, policy)
    if re.search("connect to the [Dd]ocker", log) and os.path.exists(_DOCKER):
        found.append(Hindrance("write", _DOCKER))
    is_waived = fence.is_private and not fence.has_own_network
    return FenceLog(tuple(dict.fromkeys(found))[:_MOST], is_waived)


def _services_named_in(log: str, fence: Fence) -> Iterator[Hindrance]:
    """Ports on which this machine has a server, as the kernel lists them."""
    tables = b"".join(read_if_there(f"/proc/net/{name}") or b"" for name in ("tcp", "tcp6"))
    rows = (line.split() for line in tables.decode().splitlines())
    served = {int(row[1].rpartition(":")[2], 16) for row in rows if row[3] == _LISTENING}
    named = re.findall(r"(?i)(?:port\W{0,3}|(?:localhost|127\.0\.0\.1|::1)\W{1,3})(\d{2,5})\b", log)
    for port in sorted(served.intersection(map(int, named)) - set(local_ports(fence.hosts))):
        yield Hindrance("hosts", f"localhost:{port}")


def _with_libraries(lines: list[str], modules: set[str]) -> list[str]:
    """A library that a venv imports from another folder is needed whole."""
    for folder in (path for entry in os.get_exec_path() for path in borrowed_by(entry)):
        others = [line for line in lines if f"{folder}/" not in line]
        is_missed = any(folder.name == name or any(folder.glob(f"{name}*")) for name in modules)
        lines = others + [str(folder)] * (is_missed or others != lines)
    return lines


def _files_named_in(lines: list[str], site: Site, policy: Policy) -> Iterator[Hindrance]:
    """Those that this machine has, and that a grant could open."""
    closed = [*closed_to_jobs(site)[0], Path("/proc"), Path("/dev")]
    named = [(Path(text.rstrip(".")), line) for line in lines for text in _PATH.findall(line)]
    named = [(path, line) for path, line in named if not is_inside(path, closed)]
    for path, line in ((path, line) for path, line in named if not is_too_wide(path, ())):
        if policy.of(path.resolve()) == "hide" and os.path.exists(path):
            yield Hindrance("read", _from_home(path))
        elif "Read-only" in line or "EROFS" in line:
            there = next(each for each in (path, *path.parents) if os.path.exists(each))
            if policy.of(there.resolve()) == "read" and is_inside(there, [Path.home()]):
                yield Hindrance("write", _from_home(there))


def _from_home(path: Path) -> str:
    home = Path.home()
    return f"~/{path.relative_to(home)}" if path.is_relative_to(home) else str(path)


def in_words(wanted: Sequence[Hindrance]) -> str:
    names = [each.value if each.key != "network" else "a direct connection" for each in wanted]
    return one_line(some(names))


def lines_that_grant(site: Site, wanted: Sequence[Hindrance], executor: str = "") -> Iterator[str]:
    tables: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for each in wanted:
        table = f"executors.{executor}" if executor and each.key != "network" else "sandbox"
        tables[table][each.key].append(each.value)
    for table, keys in tables.items():
        yield f"To allow that, add to {heading_for(site, table)}"
        yield from (f"{key} = {quoted(values)}" for key, values in keys.items() if key != "network")
        yield from [f'network = "shared"  # {_WHO_NEEDS_IT}'] * ("network" in keys)


def heading_for(site: Site, table: str) -> str:
    """The file in which a line of this table counts, and the table. A graph's own wins."""
    own = f"graphs/{site.terms.node.graph}/{RULES}"
    with suppress(OSError, ValueError, KeyError):
        found = tomllib.loads(saved_text((site.layout.root / own).read_bytes()))
        for name in table.split(".", 1):
            found = found[name]
        return f"{own}:\n[{table}]"
    return f"{RULES}:\n[{table}]"
