"""Agent calls and checks on a Dask cluster."""

from typing import TYPE_CHECKING

from gddc.runtime.turn import Turn

if TYPE_CHECKING:
    from gddc.runtime.workers.owner import Remote


def remote_of(turn: Turn) -> "Remote | None":
    """Dask is imported only if the rules name a scheduler."""
    if not turn.rules.workers.scheduler:
        return None
    from gddc.runtime.workers.owner import Remote

    return Remote(turn)
