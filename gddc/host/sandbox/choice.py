"""Picks the sandbox that this machine has."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Protocol

from gddc.host.jobs import Launch
from gddc.host.sandbox import bubblewrap, landlock, seatbelt
from gddc.host.sandbox.policy import Policy

NO_SANDBOX = (
    "this machine has no sandbox for agents. Install bubblewrap, or use Linux 6.2 or later for "
    'Landlock. To run agents unconfined, add to rules.toml:\n[sandbox]\nmode = "off"'
)


class Sandbox(Protocol):
    NAME: str

    def works(self) -> bool: ...

    def confine(self, launch: Launch, policy: Policy) -> AbstractContextManager[Launch]: ...


_IN_ORDER: tuple[Sandbox, ...] = (bubblewrap, landlock, seatbelt)


@cache
def available() -> Sandbox | None:
    return next((sandbox for sandbox in _IN_ORDER if sandbox.works()), None)
