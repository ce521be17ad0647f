"""Finds and reads the graph and the rules."""

import os
from collections.abc import Iterator
from pathlib import Path

from gddc.model import limits
from gddc.model.base import digest_bytes
from gddc.model.errors import GddcError
from gddc.model.sources import RULES, Sources, is_graph, is_node_file, settings_of

_CHUNK = 65_536


def read_sources(root: Path) -> Sources:
    top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), root)
    prefix = "".join(f"{part}/" for part in root.relative_to(top).parts)
    files = {path: _read(f"{root}/{path}") for path in _source_paths(root)}
    folders = frozenset(entry.name for entry in os.scandir(root) if entry.is_dir())
    return Sources(files, prefix, folders)


def source_digests(root: Path) -> dict[str, str]:
    return {path: digest_bytes(_read(f"{root}/{path}")) for path in _source_paths(root)}


def source_digest(root: Path, path: str) -> str | None:
    return digest_bytes(_read(f"{root}/{path}")) if (root / path).is_file() else None


def _source_paths(root: Path) -> Iterator[str]:
    if (root / RULES).is_file():
        yield RULES
    if not (root / "graphs").is_dir():
        return
    for graph in sorted(os.listdir(root / "graphs")):
        if is_graph(graph) and (root / "graphs" / graph).is_dir():
            yield from (path for path in settings_of(graph)[1:] if (root / path).is_file())
            yield from _node_paths(root, f"graphs/{graph}/nodes")


def _node_paths(root: Path, folder: str) -> Iterator[str]:
    if not (root / folder).is_dir():
        return
    for entry in sorted(os.scandir(root / folder), key=lambda entry: entry.name):
        if entry.is_dir(follow_symlinks=False):
            if is_graph(entry.name):
                yield from _node_paths(root, f"{folder}/{entry.name}")
        elif is_node_file(entry.name):
            path = f"{folder}/{entry.name}"
            # A link on a stranger's pull request could point at a secret, for an error to show.
            if not entry.is_file() or (entry.is_symlink() and not _inside(root, path)):
                raise GddcError(f"{path} is not a file of this root. Replace it with one.")
            yield path


def _inside(root: Path, path: str) -> bool:
    target = (root / path).resolve()
    return target.is_relative_to(root) and is_node_file(target.name)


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
