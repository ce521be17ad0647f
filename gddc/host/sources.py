"""Finds and reads the graph and the rules."""

import os
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from gddc.model import limits
from gddc.model.base import digest_bytes
from gddc.model.errors import GddcError
from gddc.model.sources import RULES, Sources, is_graph, is_node_file, settings_of

_CHUNK = 65_536


def read_sources(root: Path) -> Sources:
    files = {path: _read(f"{root}/{path}") for path in _source_paths(root)}
    return replace(surroundings(root), files=files)


def surroundings(root: Path) -> Sources:
    """All of the compiler's input but the files."""
    folders = frozenset(entry.name for entry in os.scandir(root) if entry.is_dir())
    return Sources({}, prefix_in(top_of(root) or root, root) or "", folders)


def top_of(root: Path) -> Path | None:
    """The top of the checkout that holds the root."""
    return next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), None)


def prefix_in(top: Path, root: Path) -> str | None:
    """The root's path in a repo, empty or ending in a slash. None if it lies outside."""
    if not root.is_relative_to(top):
        return None
    return "".join(f"{part}/" for part in root.relative_to(top).parts)


def count_nodes(root: Path) -> int:
    return sum(path.count("/") == 3 for path in _source_paths(root))


def source_digests(root: Path) -> dict[str, str]:
    return {path: digest_bytes(_read(f"{root}/{path}")) for path in _source_paths(root)}


def source_digest(root: Path, path: str) -> str | None:
    return digest_bytes(_read(f"{root}/{path}")) if (root / path).is_file() else None


def _source_paths(root: Path) -> Iterator[str]:
    if (root / RULES).is_file():
        yield _checked(root, RULES)
    if not (root / "graphs").is_dir():
        return
    for graph in sorted(os.listdir(root / "graphs")):
        if is_graph(graph) and (root / "graphs" / graph).is_dir():
            settings = settings_of(graph)[1:]
            yield from (_checked(root, path) for path in settings if (root / path).is_file())
            if (root / "graphs" / graph / "nodes").is_dir():
                yield from _node_paths(root, _checked(root, f"graphs/{graph}/nodes"))


def _node_paths(root: Path, folder: str) -> Iterator[str]:
    for entry in sorted(os.scandir(root / folder), key=lambda entry: entry.name):
        path = f"{folder}/{entry.name}"
        if entry.is_dir(follow_symlinks=False):
            if is_graph(entry.name):
                yield from _node_paths(root, path)
        elif is_node_file(entry.name):
            if not (entry.is_file() or (entry.is_symlink() and not os.path.exists(entry))):
                raise GddcError(f"{path} is not a plain file. Delete it, or rename it.")
            yield _checked(root, path) if entry.is_symlink() else path


def _checked(root: Path, path: str) -> str:
    """Refuses a link to a non-source: a pull request could use one to have a secret shown."""
    link = root / path
    if link.is_symlink():
        target = link.resolve()
        if not target.is_relative_to(root) or target.suffix != link.suffix or not target.exists():
            raise GddcError(f"{path} is a link to what is not a source of this root. Copy it here.")
    return path


def _read(path: str) -> bytes:
    # Every run reads every node, and this takes half the time of a file object.
    descriptor = os.open(path, os.O_RDONLY)
    try:
        data = b""
        while len(data) <= limits.FILE_BYTES and (chunk := os.read(descriptor, _CHUNK)):
            data += chunk
        return data
    finally:
        os.close(descriptor)
