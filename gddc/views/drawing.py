"""The picture of some nodes, with their states from the ledger."""

from collections.abc import Sequence

from gddc.backends.picture import Picture, picture_of
from gddc.state.decide.facts import Progress
from gddc.state.query.activity import condition
from gddc.state.query.project import Project
from gddc.views.status import gate_states

MOST_NODES = 300
"""Beyond this a drawing takes long to lay out, and no one can read it."""


def drawing_of(project: Project, shown: Sequence[Progress], *, with_gates: bool = False) -> Picture:
    states, gates = {}, {}
    for progress in shown:
        key, stop = progress.node.key, condition(project.layout, progress)
        states[key] = f"waiting at {stop.gate}" if stop.state == "waiting" else stop.state
        gates[key] = gate_states(progress, stop) if with_gates else {}
    return picture_of(project.plan, states, gates)
