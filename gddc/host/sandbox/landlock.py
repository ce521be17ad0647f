"""The policy as a Landlock ruleset. The supervisor enters it just before it starts the command."""

import ctypes
import os
import stat
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec.structs import replace

from gddc.host.jobs import Launch
from gddc.host.sandbox.policy import Access, Policy

NAME = "Landlock"

_CREATE_RULESET, _ADD_RULE = 444, 445
_ASK_VERSION = _PATH_BENEATH = 1
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _TRUNCATE = 1, 2, 4, 8, 1 << 14
_RESOLVE_UNIX = 1 << 16  # from ABI 9: to connect to a socket that has a path
_EVERYTHING = (1 << 15) - 1 | _RESOLVE_UNIX  # that, and all that ABI 3 can restrict
_FOR_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _RESOLVE_UNIX
_SCOPE_SOCKETS_AND_SIGNALS = 3  # from ABI 6
_READ = _EXECUTE | _READ_FILE | _RESOLVE_UNIX
_RIGHTS: dict[Access, int] = {"hide": 0, "read": _READ, "write": _EVERYTHING}
_DEVICES = ("null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts", "shm")

_libc = ctypes.CDLL(None, use_errno=True)


def _abi() -> int:
    return int(_libc.syscall(_CREATE_RULESET, None, ctypes.c_size_t(0), _ASK_VERSION))


def works() -> bool:
    return sys.platform == "linux" and _abi() >= 3


@contextmanager
def confine(launch: Launch, policy: Policy) -> Iterator[Launch]:
    known = _EVERYTHING if _abi() >= 9 else _EVERYTHING & ~_RESOLVE_UNIX
    handled = struct.pack("QQQ", known, 0, _SCOPE_SOCKETS_AND_SIGNALS if _abi() >= 6 else 0)
    ruleset = _checked(_libc.syscall(_CREATE_RULESET, handled, ctypes.c_size_t(len(handled)), 0))
    rights = {"/proc": _READ, "/dev": 0} | {f"/dev/{name}": _EVERYTHING for name in _DEVICES}
    rights |= {str(path): _RIGHTS[access] for path, access in policy.access.items()}
    rights = {path: granted & known for path, granted in rights.items()}
    # For each folder on the way to a listed path: the rights that all of those paths have.
    common: dict[str, int] = {}
    for path, granted in rights.items():
        for parent in map(str, Path(path).parents):
            common[parent] = common.get(parent, _EVERYTHING) & granted
    try:
        _allow(ruleset, "/", _READ_DIR)  # test runners list the folders above their own
        _grant(ruleset, "/", 0, rights, common)
        yield replace(launch, ruleset=ruleset)
    finally:
        os.close(ruleset)


def _grant(
    ruleset: int, path: str, inherited: int, rights: dict[str, int], common: dict[str, int]
) -> None:
    """Landlock only grants, so a path is held back by granting everything beside the way to it."""
    own = rights.get(path, inherited)
    if for_all := own & common.get(path, _EVERYTHING):
        _allow(ruleset, path, for_all)
    if path not in common:
        return
    children = {child for child in (*common, *rights) if os.path.dirname(child) == path != child}
    if own != for_all:
        with suppress(OSError):  # it is gone, or can be entered but not listed
            children.update(os.path.join(path, name) for name in os.listdir(path))
    for child in children:
        _grant(ruleset, child, own, rights, common)


def _allow(ruleset: int, path: str, rights: int) -> None:
    try:
        descriptor = os.open(path, os.O_PATH | os.O_NOFOLLOW)
    except OSError:
        return
    try:
        mode = os.fstat(descriptor).st_mode
        if not stat.S_ISLNK(mode):
            rule = struct.pack(
                "=Qi", rights if stat.S_ISDIR(mode) else rights & _FOR_FILES, descriptor
            )
            _checked(_libc.syscall(_ADD_RULE, ruleset, _PATH_BENEATH, rule, 0))
    finally:
        os.close(descriptor)


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), f"Landlock: {os.strerror(ctypes.get_errno())}")
    return result
