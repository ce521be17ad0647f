"""Keeps the nodes that `compile` has read, so that the next one parses only what has changed."""

import os
import zlib
from pathlib import Path

import msgspec
import yaml

import gddc
from gddc.compiler.node_files import ReadNodes
from gddc.host.files import read_if_there, write_atomically
from gddc.host.layout import Layout
from gddc.model.base import digest, digest_bytes

_NAME = "nodes.msgpack"
_SEAL_BYTES = 32


def load(layout: Layout) -> ReadNodes:
    data = memoryview(read_if_there(layout.cache / _NAME) or b"")
    seal, body = data[:_SEAL_BYTES], data[_SEAL_BYTES:]
    is_ours = body and seal == _seal(layout, body)
    return msgspec.msgpack.decode(body, type=ReadNodes) if is_ours else {}


def is_worth_saving(loaded: ReadNodes, read: ReadNodes) -> bool:
    """To read a few nodes again each time is quicker than to write them all."""
    return sum(loaded.get(path) is not each for path, each in read.items()) > len(read) // 100


def save(layout: Layout, read: ReadNodes, digests: dict[str, str]) -> None:
    current = {path: each for path, each in read.items() if each.digest == digests.get(path)}
    body = msgspec.msgpack.encode(current)
    write_atomically(layout.cache / _NAME, _seal(layout, body) + body)


def _seal(layout: Layout, body: bytes | memoryview) -> bytes:
    """A checksum. It breaks if the file is damaged, or came from other code or with a checkout."""
    package = Path(gddc.__file__).parent
    code = sorted([*package.glob("compiler/*.py"), *package.glob("model/*.py")])
    reader = (yaml.__version__, [digest_bytes(path.read_bytes()) for path in code])
    return digest(zlib.crc32(body), reader, os.stat(layout.cache).st_ino).encode()
