"""When a node may be built on the work of dependencies that have not landed."""

from collections.abc import Callable

from gddc.model.plan import PlannedNode
from gddc.state.decide.builders.choice import builder_of
from gddc.state.decide.facts import Facts, Progress
from gddc.state.decide.steps import Merge
from gddc.state.ledger.events import Head


def work_below(
    facts: Facts,
    open_dependencies: Callable[[PlannedNode], tuple[str, ...]],
    progress_of: Callable[[PlannedNode], Progress],
) -> tuple[tuple[str, Head], ...]:
    """The work of every open node upstream, dependencies first. Empty if it must wait for them."""
    nodes, graphs = facts.plan.nodes, facts.plan.graphs
    lands_code = facts.node.kind != "Spike" and "merge" in facts.gates
    if not (lands_code and builder_of(facts).builds_ahead):
        return ()
    level = set(facts.open_dependencies)
    for _ in range(facts.rules.review.build_ahead):  # this also bounds the recursion below
        level = {key for each in level for key in open_dependencies(nodes[each])}
    if level:
        return ()
    below: dict[str, Head] = {}
    for key in facts.open_dependencies:
        needed = progress_of(nodes[key])
        is_same_repo = graphs[needed.node.graph].repo == graphs[facts.node.graph].repo
        if not (is_same_repo and _is_finished(needed)):
            return ()
        below |= {**dict(needed.facts.ahead_of), key: needed.facts.head}
    return tuple(below.items())


def _is_finished(progress: Progress) -> bool:
    """Whether only an answer, and its turn to merge, stand between its work and main."""
    step, history = progress.step, progress.history
    is_elsewhere = history.main.landings or history.issue.merged_outside
    if progress.node.kind == "Spike" or not history.seat.has_place or is_elsewhere:
        return False
    if progress.stop and progress.stop.short_of:
        return False
    is_held_at_a_gate = progress.cause == "dependencies" and step.gate is not None
    return isinstance(step, Merge) or progress.cause == "receipt" or is_held_at_a_gate
