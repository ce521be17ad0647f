"""Picks the nodes that a run needs tasks for. With nothing to do, that is none."""

from collections.abc import Iterable

from gddc.model.plan import Plan
from gddc.runtime.doit.request import Request
from gddc.state.decide.facts import Progress
from gddc.state.decide.stops import Stop
from gddc.state.query.progress import ProgressReader


def wanted(plan: Plan, request: Request, reader: ProgressReader) -> list[str]:
    """The open nodes that were asked for, with the open nodes that they wait for. In plan order."""
    if request.is_bare:
        return [key for key, node in plan.nodes.items() if not reader.is_closed(node)]
    todo = [
        *request.nodes,
        *(key for key, node in plan.nodes.items() if node.graph in request.graphs),
    ]
    found: set[str] = set()
    while todo:
        node = plan.nodes[todo.pop()]
        if node.key not in found and not reader.is_closed(node):
            found.add(node.key)
            todo += node.depends_on if node.status != "deferred" else ()
    return [key for key in plan.nodes if key in found]


def movable(all_progress: Iterable[Progress]) -> list[str]:
    """Those that can take a step now, or once a dependency has closed in this run."""
    found, may_close = [], set[str]()
    for progress in all_progress:
        facts, step = progress.facts, progress.step
        is_next = (
            isinstance(step, Stop)
            and step.state == "pending"
            and may_close.issuperset(facts.open_dependencies)
        )
        if progress.can_move or is_next:
            found.append(facts.node.key)
            if "human-review" not in facts.gates or facts.history.main.final or facts.is_accepted:
                may_close.add(facts.node.key)
    return found
