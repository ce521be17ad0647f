"""What the client is told, beside the packet and the brief."""

import signal
from pathlib import Path

import msgspec

from gddc.executors.packet import CallFolder
from gddc.model.base import Frozen

CANCEL = signal.SIGWINCH
"""Asks the client to stop. The supervisor signals the program too, which must live to answer the
cancellation with its cost. SIGINT would end it, while this one is ignored by default."""


class Orders(Frozen):
    command: list[str]
    patience_seconds: float
    """How long the program may take over each request that comes before the brief."""
    confined: bool
    opened: tuple[str, ...]
    """The toolchains, and the paths that the rules grant."""


def orders_file(folder: CallFolder) -> Path:
    return folder.given / "acp.json"


def write_orders(folder: CallFolder, orders: Orders) -> None:
    orders_file(folder).write_bytes(msgspec.json.encode(orders))


def read_orders(folder: CallFolder) -> Orders:
    return msgspec.json.decode(orders_file(folder).read_bytes(), type=Orders)
