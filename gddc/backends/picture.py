"""What a drawing of the graph shows, whatever its format."""

import textwrap
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import pairwise

from gddc.model.base import Frozen
from gddc.model.node import NodeType
from gddc.model.plan import Plan, PlannedNode, dependents_among
from gddc.model.text import one_line

Edge = tuple[str, str]

FILLS = {
    "green": "#d5efd9",
    "yellow": "#fdf3c8",
    "red": "#f9d6d2",
    "plain": "#e9ecf5",
    "closed": "#f2f2f2",
}
SIGNS = {
    "closed": "✓", "ready": "▶", "building": "▶", "waiting": "●", "parked": "!",
    "rejected": "✗", "rolled-back": "✗", "pending": "", "deferred": "",
}  # fmt: skip


class Box(Frozen):
    key: str
    id: str
    graph: str
    type: NodeType
    title: tuple[str, ...]
    facts: str
    """Its colour and state in words, for those who cannot tell the hues apart."""
    fill: str
    stressed: bool
    gates: tuple[tuple[str, str], ...] = ()


class Picture(Frozen):
    boxes: tuple[Box, ...]
    edges: tuple[Edge, ...]
    chain: tuple[str, ...] = ()
    """The longest chain of open nodes."""
    removed_edges: tuple[Edge, ...] = ()

    @property
    def chain_edges(self) -> set[Edge]:
        return set(pairwise(self.chain))

    @property
    def by_graph(self) -> dict[str, list[Box]]:
        groups = defaultdict(list)
        for box in self.boxes:
            groups[box.graph].append(box)
        return dict(sorted(groups.items()))


def box_of(
    plan: Plan,
    node: PlannedNode,
    state: str,
    *,
    stressed: bool,
    gates: Iterable[tuple[str, str]] = (),
) -> Box:
    color = plan.recipe(node).risk.color if node.type == "capability" else ""
    sign = SIGNS.get(state.partition(" ")[0], "")
    facts = " · ".join(filter(None, (color or node.type, f"{sign} {state}".strip())))
    title = tuple(textwrap.wrap(one_line(node.title)[:200], 30, max_lines=3, placeholder="…"))
    fill = "closed" if state == "closed" else color or "plain"
    return Box(node.key, node.id, node.graph, node.type, title, facts, fill, stressed, tuple(gates))


def neighbourhood(plan: Plan, key: str, depth: int) -> set[str]:
    """The node, and all within `depth` edges up or down from it."""
    dependents = dependents_among(plan.nodes.values())
    found = {key}
    for neighbours in (dependents.__getitem__, lambda each: plan.nodes[each].depends_on):
        edge = {key}
        for _ in range(min(depth, len(plan.nodes))):
            edge = {near for each in edge for near in neighbours(each)} - found
            found |= edge
    return found


def picture_of(
    plan: Plan, states: Mapping[str, str], gates: Mapping[str, Mapping[str, str]]
) -> Picture:
    """The picture of the nodes in `states`, which must be in the plan's order."""
    length: dict[str, int] = {}
    previous: dict[str, str | None] = {}
    for key, state in states.items():
        if state != "closed":
            open_needs = (needed for needed in plan.nodes[key].depends_on if needed in length)
            before = max(open_needs, key=length.__getitem__, default=None)
            length[key], previous[key] = 1 + (length[before] if before else 0), before
    chain, last = [], max(length, key=length.__getitem__, default=None)
    while last:
        chain.append(last)
        last = previous[last]
    on_chain = set(chain) if len(chain) > 1 else set()
    boxes = (
        box_of(plan, plan.nodes[k], state, stressed=k in on_chain, gates=gates.get(k, {}).items())
        for k, state in states.items()
    )
    edges = (
        (needed, key) for key in states for needed in plan.nodes[key].depends_on if needed in states
    )
    return Picture(tuple(boxes), tuple(edges), tuple(reversed(chain)) if on_chain else ())
