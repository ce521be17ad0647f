"""What gddc must know of an agent program in order to drive it. Each has a module of its name."""

import importlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from gddc.executors.packet import CallFolder, Packet
from gddc.host.job_output import EventReader
from gddc.model.base import Frozen
from gddc.model.plan import is_builder
from gddc.model.result import Tokens
from gddc.model.rules import PROGRAMS

Events = Iterator[dict[str, Any]]


class Order(Frozen):
    packet: Packet
    folder: CallFolder
    home: Path
    """A folder for this call alone, which stands in for the program's own."""
    temp: Path
    confined: bool
    checkout: Path

    @property
    def builds(self) -> bool:
        return is_builder(self.packet.role)


class Invocation(Frozen):
    arguments: list[str]
    env: dict[str, str]
    urls: tuple[str, ...] = ()
    """Where the user's settings send it, apart from those that its variables name."""


class Transcript(Frozen):
    """What the program, and not its model, says of a call."""

    reply: str = ""
    tokens: Tokens | None = None
    cost_usd: float | None = None
    model: str = ""
    error: str = ""
    unavailable: bool = False
    """The error is a refused login, a cap or an outage."""
    worked: bool = False
    """The model answered at least once."""
    resets_at: float | None = None
    """When a cap ends, if the program says so apart from the error's text."""


class Program(Frozen):
    own_folder: Callable[[], Path]
    """Where it keeps the user's login."""
    private: Callable[[], tuple[Path, ...]]
    """Where else it may have kept a login. The sandbox hides these, and its own folder."""
    logins: tuple[str, ...]
    """Files there that hold a login. A call gets copies, and a good renewal is copied back."""
    variables: tuple[str, ...]
    """Prefixes of the variables that it logs in with."""
    project_settings: tuple[str, ...]
    """Files in a checkout that would configure it."""
    invoke: Callable[[Order], Invocation]
    read: Callable[[Events, int], Transcript]
    hosts: Callable[[str], tuple[str, ...]] = lambda model: ()
    """Those that it needs for this model, and to renew its login."""
    login_entry: Callable[[str], str] = lambda model: ""
    """If those files also hold other services' logins: the key of the one for this model."""
    renewal_lock: str = ""
    """A folder that it makes in its own while it renews a login."""
    instruction_names: Callable[[], list[str]] = list
    """The further files that its user has told it to take a project's instructions from."""
    sits_out: Callable[[Path], tuple[str, str] | None] | None = None
    """For one that waits in silence after a refusal. From its home: that one's time and text."""


def program_named(name: str) -> Program:
    program: Program = importlib.import_module(f"gddc.executors.{name}").PROGRAM
    return program


def login_files() -> list[Path]:
    """Where the owner's programs keep their logins."""
    return [each.own_folder() / n for each in map(program_named, PROGRAMS) for n in each.logins]


def events_in(path: Path) -> Events:
    """The JSON objects among the lines of a program's output."""
    return (each for each in EventReader(path).new_events(is_over=True) if isinstance(each, dict))


def at(value: object, *keys: str) -> Any:
    """A nested value, or None where the output has another shape."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def count(value: object, *keys: str) -> int:
    found = at(value, *keys)
    return int(found) if isinstance(found, int | float) and 0 <= found < 1e15 else 0


def amount(value: object, *keys: str) -> float | None:
    found = at(value, *keys)
    return float(found) if isinstance(found, int | float) and 0 <= found < 1e9 else None


def option(flag: str, value: object) -> list[str]:
    return [flag, str(value)] if value else []
