"""The client as a program. Its one argument is the call's folder."""

import asyncio
import logging
import os
import signal
import sys
from pathlib import Path

import msgspec

from gddc.executors.acp.orders import CANCEL, read_orders
from gddc.executors.packet import CallFolder, Packet


async def main() -> None:
    from gddc.executors.acp.client import make_call  # slow, so after the signals are seen to

    folder = CallFolder(Path(sys.argv[1]))
    packet = msgspec.json.decode(folder.packet.read_bytes(), type=Packet)
    finished = await make_call(read_orders(folder), packet, folder)
    os._exit(0 if finished else 1)  # asyncio would complain of pipes that the program still holds


if __name__ == "__main__":
    for number in (CANCEL, signal.SIGINT):
        signal.signal(number, lambda *_: os._exit(1))
    logging.disable()  # the SDK's traceback for a closed pipe would bury the program's last words
    asyncio.run(main())
