"""The policy as bubblewrap's mounts."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from gddc.host.jobs import Launch
from gddc.host.sandbox.policy import Access, Policy, access_around

NAME = "bubblewrap"

_APART = ("--unshare-user", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL")
_ROOT = Path("/")
_KERNEL = ("--dev", "/dev", "--proc", "/proc")


def works() -> bool:
    """Whether it is installed and gets its namespaces, which Docker and AppArmor may refuse."""
    program = shutil.which("bwrap")
    trial = ("--unshare-net", "--ro-bind", "/", "/", *_KERNEL, "/bin/sh", "-c", ":")
    argv = [program or "", *_APART, *trial]
    return bool(program) and subprocess.run(argv, capture_output=True).returncode == 0


@contextmanager
def confine(launch: Launch, policy: Policy) -> Iterator[Launch]:
    options = [
        *_APART,
        "--die-with-parent",
        *["--unshare-net"] * bool(launch.network),
        *_mounts(policy),
    ]
    argv = [shutil.which("bwrap") or "bwrap", *options, "--chdir", str(launch.cwd), "--"]
    yield replace(launch, argv=[*argv, *launch.argv], wrapped=True)


def _mounts(policy: Policy) -> Iterator[str]:
    """They start from an empty root. Home and the temporary folders are empty and writable."""
    home = Path.home().resolve()
    own = [Path("/tmp").resolve(), Path("/var/tmp").resolve(), *[home] * policy.has_scratch_home]
    scratch = {path for path in own if path != _ROOT and policy.of(path) == "hide"}
    listed = {path: policy.of(path) for path in (_ROOT, home, *scratch, *policy.sealed)}
    listed |= policy.access
    outside: dict[str, Access | None] = {}
    emptied = []
    for path, access in replace(policy, access=listed).outermost_first():
        name, bind = str(path), "--bind-try" if access == "write" else "--ro-bind-try"
        is_sealed = access != "hide" and path in policy.sealed
        outer = access_around(name, outside)
        outside[name] = None if path in scratch else access  # a write there would seem to succeed
        if path in scratch:
            yield from ("--tmpfs", name)
        elif path == _ROOT:
            emptied += [name] * (access == "hide")
            yield from (*(bind, name, name) * (access != "hide"), *_KERNEL)
        elif (access == outer and not is_sealed) or not path.exists():
            continue
        elif access != "hide" and not is_sealed:
            yield from (bind, name, name)
        elif not path.is_dir():
            yield from ("--ro-bind", os.devnull, name)
        else:
            emptied.append(name)
            yield from ("--tmpfs", name)
            for child in path.iterdir() if is_sealed else ():
                if child.is_symlink():
                    yield from ("--symlink", os.readlink(child), str(child))
                elif policy.of(child) != "hide":
                    yield from (bind, str(child), str(child))
    for link, target in policy.links.items():
        if policy.of(link.parent) == "hide":
            yield from ("--symlink", target, str(link))
    for name in emptied:
        yield from ("--remount-ro", name)
