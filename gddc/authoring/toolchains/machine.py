"""Looks at what this machine has, for the commands to be made of."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from gddc.authoring.toolchains.files import Files
from gddc.authoring.toolchains.toolchain import Machine

_PROGRAMS = ("uv", "poetry", "pnpm", "yarn", "bun")
_LOCK_FILES = {"pnpm": r"(.*/)?pnpm-lock\.yaml", "yarn": r"(.*/)?yarn\.lock"}


def this_machine(top: Path, files: Files) -> Machine:
    """A program in the owner's checkout does not count, since no job sees it."""
    entries = [Path(entry) for entry in os.get_exec_path() if os.path.isabs(entry)]
    own = [entry for entry in entries if entry.resolve().is_relative_to(top)]
    path = os.pathsep.join(str(entry) for entry in entries if entry not in own)
    found = {name: program for name in _PROGRAMS if (program := shutil.which(name, path=path))}
    asked = [name for name, lock in _LOCK_FILES.items() if name in found and files.matching(lock)]
    venvs = [entry.parent.resolve() for entry in own if (entry.parent / "pyvenv.cfg").is_file()]
    venv = os.path.relpath(venvs[0], top) if venvs else ""
    return Machine(
        frozenset(found),
        {name: _major_version(found[name]) for name in asked},
        venv if re.fullmatch(r"\.?\w[\w./-]*", venv) else ".venv",
    )


def _major_version(program: str) -> int:
    """It is asked outside the repo, whose settings could name code for it to run.

    Corepack's stand-in gives 0, since a job does not get the version that its owner has fetched.
    """
    env = os.environ | {"COREPACK_ENABLE_NETWORK": "0", "COREPACK_HOME": os.devnull}
    said = subprocess.run(
        [program, "--version"], cwd="/", env=env, stdin=subprocess.DEVNULL, capture_output=True
    )
    return int(found[0]) if (found := re.match(rb"\d+", said.stdout)) else 0
