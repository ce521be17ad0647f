"""The policy as a Seatbelt profile, for macOS."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from gddc.host.jobs import Launch
from gddc.host.sandbox.policy import Access, Policy

NAME = "Seatbelt"

_PROGRAM = "/usr/bin/sandbox-exec"
_BASE = """(version 1)
(allow default)
(deny file-read-data file-write*)
(allow file-read-data (vnode-type DIRECTORY) (subpath "/dev"))
(allow file-write* (literal "/dev/null") (literal "/dev/zero") (literal "/dev/ptmx")
  (literal "/dev/dtracehelper") (regex #"^/dev/tty") (subpath "/dev/fd"))
"""
_RULES: dict[Access, tuple[str, ...]] = {
    "hide": ("deny file-read-data file-write*",),
    "read": ("allow file-read-data", "deny file-write*"),
    "write": ("allow file-read-data file-write*",),
}


def works() -> bool:
    return sys.platform == "darwin" and os.access(_PROGRAM, os.X_OK)


@contextmanager
def confine(launch: Launch, policy: Policy) -> Iterator[Launch]:
    """The last rule that matches wins. Paths go in as parameters, so none needs quoting."""
    profile, parameters = _BASE, []
    for number, (path, access) in enumerate(policy.outermost_first()):
        parameters += ["-D", f"P{number}={path}"]
        profile += "".join(f'({rule} (subpath (param "P{number}")))\n' for rule in _RULES[access])
    yield replace(launch, argv=[_PROGRAM, "-p", profile, *parameters, "--", *launch.argv])
