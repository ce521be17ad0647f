"""Prepares a call for the client."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

from gddc.executors.acp.orders import CANCEL, Orders, write_orders
from gddc.executors.packet import CallFolder
from gddc.host.jobs import Launch
from gddc.host.programs import is_runnable, resolve_command
from gddc.model.errors import GddcError
from gddc.model.rules import Rules
from gddc.state.query.readiness import NO_ACP_EXTRA

# It starts in the checkout, and must import nothing from there. -I would also drop the user's
# site-packages, where gddc itself may be.
_CLIENT = (sys.executable, "-E", "-P", "-m", "gddc.executors.acp")
_PATIENCE_SECONDS = 120


def launch_client(
    root: Path, rules: Rules, executor: str, folder: CallFolder, cwd: Path, env: dict[str, str]
) -> Launch:
    command, sandbox = resolve_command(root, rules.executors[executor].argv), rules.sandbox
    # g0 has not looked at a worker's machine.
    if find_spec("acp") is None:
        raise GddcError(NO_ACP_EXTRA)
    if not is_runnable(command[0]):
        raise GddcError(f"{command[0]} is missing or not executable. Install it.")
    opened = (root / Path(name).expanduser() for name in (*sandbox.read, *sandbox.write))
    orders = Orders(
        command,
        patience_seconds=min(_PATIENCE_SECONDS, rules.limits.agent_timeout_s / 2),
        confined=sandbox.mode == "on",
        opened=tuple(map(os.path.normpath, opened)),
    )
    write_orders(folder, orders)
    argv = [*_CLIENT, str(folder.job)]
    return Launch(argv, cwd, env, stdout=folder.transcript, gentle=CANCEL)
