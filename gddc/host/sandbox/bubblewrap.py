"""The policy as bubblewrap's mounts."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from gddc.host.jobs import Launch
from gddc.host.sandbox.policy import Policy

NAME = "bubblewrap"

_BASE = (
    "--unshare-user", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL", "--die-with-parent",
    "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc",
)  # fmt: skip


def works() -> bool:
    """It can be installed and yet be refused its namespaces, as in Docker."""
    program = shutil.which("bwrap")
    argv = [program or "", *_BASE, "/bin/sh", "-c", ":"]
    return bool(program) and subprocess.run(argv, capture_output=True).returncode == 0


@contextmanager
def confine(launch: Launch, policy: Policy) -> Iterator[Launch]:
    mounts: list[str] = []
    emptied = []
    with_sealed = replace(policy, access={p: policy.of(p) for p in policy.sealed} | policy.access)
    for path, access in with_sealed.outermost_first():
        name, bind = str(path), "--bind-try" if access == "write" else "--ro-bind-try"
        if not path.exists():
            continue
        if access != "hide" and path not in policy.sealed:
            mounts += [bind, name, name]
        elif not path.is_dir():
            mounts += ["--ro-bind", os.devnull, name]
        else:
            mounts += ["--tmpfs", name]
            emptied += ["--remount-ro", name]
            for child in path.iterdir() if access != "hide" else ():
                if child.is_symlink():
                    mounts += ["--symlink", os.readlink(child), str(child)]
                elif child not in policy.access:
                    mounts += [bind, str(child), str(child)]
    program = shutil.which("bwrap") or "bwrap"
    argv = [program, *_BASE, *mounts, *emptied, "--chdir", str(launch.cwd), "--", *launch.argv]
    yield replace(launch, argv=argv, wrapped=True)
