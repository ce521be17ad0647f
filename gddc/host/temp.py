"""Temporary folders that no sandbox on this machine can see, but for its own."""

import os
import tempfile
from pathlib import Path

from gddc.model.base import digest
from gddc.model.errors import GddcError


def private_temp(job: Path) -> Path:
    """A job's own temporary folder. Its path is short, since programs put sockets there."""
    return temp_parent() / digest(str(job))[:12]


def temp_parent() -> Path:
    parent = Path(tempfile.gettempdir()).resolve() / f"gddc-{os.getuid()}"
    parent.mkdir(mode=0o700, exist_ok=True)
    if parent.is_symlink() or parent.stat().st_uid != os.getuid():
        raise GddcError(f"{parent} belongs to someone else. Set TMPDIR to a folder of your own.")
    return parent
