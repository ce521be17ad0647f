"""The picture of some nodes, with their states from the ledger."""

from collections.abc import Sequence

from gddc.backends.picture import Picture, picture_of
from gddc.state.decide.facts import Standing
from gddc.state.query.activity import condition
from gddc.state.query.project import Project
from gddc.views.status import gate_states

MOST_NODES = 300
"""Beyond this a drawing takes long to lay out, and no one can read it."""


def drawing_of(
    project: Project, standings: Sequence[Standing], *, with_gates: bool = False
) -> Picture:
    states, gates = {}, {}
    for standing in standings:
        key, stop = standing.node.key, condition(project.layout, standing)
        states[key] = f"waiting at {stop.gate}" if stop.state == "waiting" else stop.state
        gates[key] = gate_states(standing, stop) if with_gates else {}
    return picture_of(project.plan, states, gates)
