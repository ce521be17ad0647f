"""When a node may be built on the work of dependencies that have not landed."""

from collections.abc import Callable

from gddc.model.plan import PlannedNode
from gddc.state.decide.facts import Situation, Standing
from gddc.state.decide.steps import Merge, Stop
from gddc.state.ledger.events import Head


def work_below(
    s: Situation,
    open_dependencies: Callable[[PlannedNode], tuple[str, ...]],
    standing_of: Callable[[PlannedNode], Standing],
) -> tuple[tuple[str, Head], ...]:
    """The work of every open node upstream, dependencies first. Empty if it must wait for them."""
    nodes, graphs = s.plan.nodes, s.plan.graphs
    is_built_here = not (s.recipe.staff.by_person or s.builds_remotely)
    if s.node.kind == "Spike" or "merge" not in s.gates or not is_built_here:
        return ()
    level = set(s.open_dependencies)
    for _ in range(s.rules.review.build_ahead):  # this also bounds the recursion below
        level = {key for each in level for key in open_dependencies(nodes[each])}
    if level:
        return ()
    below: dict[str, Head] = {}
    for key in s.open_dependencies:
        needed = standing_of(nodes[key])
        if graphs[needed.node.graph].repo != graphs[s.node.graph].repo or not _is_finished(needed):
            return ()
        below |= {**dict(needed.situation.ahead_of), key: needed.situation.head}
    return tuple(below.items())


def _is_finished(standing: Standing) -> bool:
    """Only a person's answer, and its turn to merge, stand between its work and main."""
    step, history = standing.step, standing.history
    if standing.node.kind == "Spike" or not history.head or history.on_main or history.outside:
        return False
    return isinstance(step, Merge) or (
        isinstance(step, Stop)
        and (step.awaits_answer or (step.state == "pending" and step.gate is not None))
    )
