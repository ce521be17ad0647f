"""Finds the program of a command executor."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path


def resolve_command(root: Path, command: Sequence[str]) -> list[str]:
    """The command with its paths from the root made absolute, since it starts in a worktree."""
    program, *arguments = command
    if "/" in program or (not is_runnable(program) and os.path.isfile(root / program)):
        program = os.path.normpath(root / os.path.expanduser(program))
    return [program, *(_from_root(root, word) for word in arguments)]


def _from_root(root: Path, word: str) -> str:
    path = root / word
    named = os.path.isfile(path) or ("/" in word and os.path.exists(path))
    return os.path.normpath(path) if named and not os.path.isabs(word) else word


def is_runnable(program: str) -> bool:
    return shutil.which(program) is not None
