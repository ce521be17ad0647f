"""Prepares a call for the client."""

import os
import site
import sys
from importlib.util import find_spec
from pathlib import Path

from msgspec.structs import replace

from gddc.executors.acp.orders import CANCEL, Orders, write_orders
from gddc.executors.packet import CallFolder
from gddc.host.jobs import Launch
from gddc.host.sandbox.policy import Fence
from gddc.host.sandbox.toolchains import toolchain_paths
from gddc.model.errors import GddcError
from gddc.state.query.readiness import NO_ACP_EXTRA

# It starts in the checkout, and must import nothing from there. -I would also drop the user's
# site-packages, where gddc itself may be.
_CLIENT = (sys.executable, "-E", "-P", "-m", "gddc.executors.acp")
_PATIENCE_SECONDS = 120
CLIENT_FILES = [
    Path(__file__).parents[2],
    Path(sys.prefix),
    Path(sys.base_prefix),
    Path(site.getusersitepackages()),
]
"""What the client itself is made of."""


def as_client(
    agent: Launch, root: Path, folder: CallFolder, fence: Fence, seconds: float
) -> Launch:
    """The launch of the client, which starts `agent` itself."""
    if find_spec("acp") is None:
        raise GddcError(NO_ACP_EXTRA)
    opened = (root / Path(name).expanduser() for name, level in fence.files if level != "hide")
    orders = Orders(
        agent.argv,
        patience_seconds=min(_PATIENCE_SECONDS, seconds / 2),
        confined=fence.is_on,
        opened=tuple(map(os.path.normpath, (*opened, *toolchain_paths(frozenset())))),
    )
    write_orders(folder, orders)
    argv = [*_CLIENT, str(folder.job)]
    return replace(agent, argv=argv, stdout=folder.transcript, gentle=CANCEL)
