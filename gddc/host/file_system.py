"""Probes what a folder's file system can hold, since the repo's settings may be from another."""

import os
import tempfile
from contextlib import suppress
from functools import lru_cache
from pathlib import Path


@lru_cache(maxsize=16)
def git_settings(folder: Path) -> dict[str, bool]:
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        file, link = Path(scratch, "file"), Path(scratch, "link")
        file.touch(0o600)
        before = file.stat().st_mode
        with suppress(OSError):
            file.chmod(0o700)
        with suppress(OSError):
            link.symlink_to(file.name)
        return {
            "fileMode": file.stat().st_mode != before,
            "symlinks": link.is_symlink(),
            "ignoreCase": os.path.exists(Path(scratch, "FILE")),
        }
