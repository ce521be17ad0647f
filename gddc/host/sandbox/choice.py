"""Picks the sandbox that this machine has."""

import os
import re
import shutil
import sys
from contextlib import AbstractContextManager
from functools import cache
from typing import Protocol

from gddc.host.files import read_if_there
from gddc.host.jobs import Launch
from gddc.host.sandbox import bubblewrap, landlock, seatbelt
from gddc.host.sandbox.policy import Fence, Policy

_INSTALLERS = {
    "debian": "apt install",
    "fedora": "dnf install",
    "arch": "pacman -S",
    "suse": "zypper install",
    "alpine": "apk add",
}
_FOR_DOCKER = " ".join(
    f"--security-opt {it}=unconfined" for it in ("seccomp", "apparmor", "systempaths")
)
_FOR_APPARMOR = """\
sudo apt install apparmor-profiles
sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/
sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict"""


class Sandbox(Protocol):
    NAME: str

    def works(self) -> bool: ...

    def confine(self, launch: Launch, policy: Policy) -> AbstractContextManager[Launch]: ...


_IN_ORDER: tuple[Sandbox, ...] = (bubblewrap, landlock, seatbelt)


@cache
def available() -> Sandbox | None:
    return next((sandbox for sandbox in _IN_ORDER if sandbox.works()), None)


def obstacle(fence: Fence) -> str | None:
    """Why this machine cannot enforce the fence, with the remedy for its system."""
    if not fence.is_on or available() is bubblewrap:
        return None
    if available() is None:
        unconfined = 'Or run agents unconfined. Add to rules.toml:\n[sandbox]\nmode = "off"'
        return f"this machine has no sandbox for agents. {how_to_get_bubblewrap()}\n{unconfined}"
    if not fence.has_own_network:
        return None
    return (
        f"a job's private network needs bubblewrap. {how_to_get_bubblewrap()}\n"
        "To let jobs use this machine's own network, unfiltered: export GDDC_NETWORK=shared"
    )


def how_to_get_bubblewrap() -> str:
    def says(path: str) -> str:
        return (read_if_there(path) or b"").decode(errors="replace")

    return remedy_for(
        sys.platform,
        says("/etc/os-release"),
        is_installed=shutil.which("bwrap") is not None,
        in_container=any(map(os.path.exists, ("/.dockerenv", "/run/.containerenv"))),
        under_apparmor=says("/proc/sys/kernel/apparmor_restrict_unprivileged_userns") == "1\n",
    )


def remedy_for(
    platform: str, os_release: str, *, is_installed: bool, in_container: bool, under_apparmor: bool
) -> str:
    if platform != "linux":
        return "It runs only on Linux, so on macOS run gddc in a Linux virtual machine."
    steps = []
    if not is_installed:
        named = " ".join(re.findall(r"(?m)^ID(?:_LIKE)?=(.*)", os_release))
        tools = [tool for family, tool in _INSTALLERS.items() if family in named]
        steps += [f"Install it: sudo {tools[0]} bubblewrap" if tools else "Install bubblewrap."]
    if in_container:
        steps.append(f"Start this container with: {_FOR_DOCKER}")
    elif under_apparmor:
        steps.append(f"Load its AppArmor profile:\n{_FOR_APPARMOR}")
    why = "It is refused its namespaces. To see why: bwrap --unshare-all --bind / / true"
    return "\n".join(steps) or why
