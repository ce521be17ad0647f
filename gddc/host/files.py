"""Writes that a kill cannot leave half done, and reads that an agent cannot redirect."""

import os
import shutil
import stat
import threading
from pathlib import Path


def write_atomically(path: Path, data: bytes, mode: int = 0o666) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}-{threading.get_ident()}")
    try:
        partial.touch(mode)
        partial.write_bytes(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_if_changed(path: Path, data: bytes) -> bool:
    changed = read_if_there(path) != data
    if changed:
        write_atomically(path, data)
    return changed


def read_if_there(path: Path | str, most: int = -1) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read(most)
    except FileNotFoundError, NotADirectoryError:
        return None


def is_plain_file(path: Path) -> bool:
    """Whether it is a file, and not a link or a pipe put in a file's place."""
    return os.path.lexists(path) and stat.S_ISREG(path.lstat().st_mode)


def remove(path: Path) -> None:
    """Deletes a file or a tree, with its read-only folders, and follows no link."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():
        path.chmod(0o700)
        for child in path.iterdir():
            remove(child)
        path.rmdir()


def copy_if_plain(source: Path, target: Path) -> None:
    if is_plain_file(source):
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
