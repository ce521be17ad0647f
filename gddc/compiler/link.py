"""Links nodes into one DAG, and reports what keeps them from being one."""

import heapq
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import pairwise

lazy import networkx as nx

from gddc.compiler.fields import Located
from gddc.compiler.read_node import NodeSource
from gddc.model.base import Frozen
from gddc.model.diagnostics import Note, Report
from gddc.model.node import PRIORITIES
from gddc.model.text import nearest, some

_MOST_GUESSES = 20  # each guess reads every id
_MOST_CYCLE_NOTES = 20


Edges = dict[str, dict[str, None]]
"""Each node's dependencies, as a set that keeps its order."""


class Dag(Frozen):
    sources: dict[str, NodeSource]
    """By key. Dependencies come first; then priority, then the longest chain of dependents."""
    dependencies: dict[str, tuple[str, ...]]
    dependents: dict[str, tuple[str, ...]]


def link(sources: Iterable[NodeSource], unread: Collection[str], report: Report) -> Dag:
    """Orders the nodes. `unread` are those with faulty files: edges to them add no errors."""
    nodes = _by_key(sources, report)
    needs: Edges = {key: {} for key in nodes}
    unknown = 0
    for key, source in nodes.items():
        for edge in source.depends_on:
            if edge.text == key:
                message = f"`{source.node.id}` depends on itself"
                report.error("self-dependency", edge.span, message, "delete this entry")
            elif edge.text in nodes:
                needs[key][edge.text] = None
            elif edge.text not in unread:
                unknown += 1
                _report_unknown(source, edge, nodes if unknown <= _MOST_GUESSES else {}, report)
    dependents, order = _ordered(needs, nodes)
    if len(order) < len(nodes):
        _report_and_cut_cycles(needs, nodes, report)
        dependents, order = _ordered(needs, nodes)
    return Dag(
        {key: nodes[key] for key in order},
        {key: tuple(needs[key]) for key in order},
        {key: tuple(dependents[key]) for key in order},
    )


def _by_key(sources: Iterable[NodeSource], report: Report) -> dict[str, NodeSource]:
    nodes: dict[str, NodeSource] = {}
    for source in sources:
        first = nodes.setdefault(source.node.key, source)
        if first is not source:
            message = f"two nodes of `{source.node.graph}` have the id `{source.node.id}`"
            note = Note(first.span, "the other one")
            report.error("duplicate-id", source.span, message, "rename or delete one", note)
    return nodes


def _report_unknown(
    source: NodeSource, edge: Located, nodes: dict[str, NodeSource], report: Report
) -> None:
    own = f"{source.node.graph}/"
    typed = edge.text.removeprefix(own)
    elsewhere = [key for key in nodes if key.endswith(f"/{typed}")]
    guess = next(iter(elsewhere), None) or nearest(typed, (k.removeprefix(own) for k in nodes), 0.7)
    if "," in typed or " " in typed:
        remedy = "write a list: `depends_on: [first, second]`"
    else:
        remedy = f"did you mean `{guess}`?" if guess else "add that node, or delete this entry"
    message = f"`{source.node.id}` depends on `{typed}`, which does not exist"
    report.error("unknown-dependency", edge.span, message, remedy)


def _ordered(needs: Edges, nodes: dict[str, NodeSource]) -> tuple[dict[str, list[str]], list[str]]:
    """Each node's dependents, and the order. Nodes in a cycle or behind one are left out of it."""
    dependents: dict[str, list[str]] = {key: [] for key in needs}
    for key, each in needs.items():
        for needed in each:
            dependents[needed].append(key)

    def in_order(rank: Callable[[str], tuple[int, int]]) -> Iterator[str]:
        waiting = {key: len(each) for key, each in needs.items()}
        ready = sorted((rank(key), key) for key, count in waiting.items() if not count)
        while ready:
            yield (key := heapq.heappop(ready)[1])
            for after in dependents[key]:
                waiting[after] -= 1
                if not waiting[after]:
                    heapq.heappush(ready, (rank(after), after))

    chain = dict.fromkeys(needs, 1)
    for key in reversed(list(in_order(lambda _: (0, 0)))):
        for needed in needs[key]:
            chain[needed] = max(chain[needed], chain[key] + 1)
    by_urgency = in_order(lambda key: (PRIORITIES.index(nodes[key].node.priority), -chain[key]))
    return dependents, list(by_urgency)


def _report_and_cut_cycles(needs: Edges, nodes: dict[str, NodeSource], report: Report) -> None:
    graph: nx.DiGraph[str] = nx.DiGraph((needed, key) for key in needs for needed in needs[key])
    for knot in [part for part in nx.strongly_connected_components(graph) if len(part) > 1]:
        first = min(knot)
        second = min(key for key in graph.predecessors(first) if key in knot)
        path = nx.shortest_path(graph, first, second)
        cycle = [first, *reversed(path)]
        notes = [_edge_note(nodes[a], nodes[b]) for a, b in pairwise(cycle[:_MOST_CYCLE_NOTES])]
        names = [nodes[key].node.id for key in cycle]
        shown = " -> ".join(names) if len(names) <= _MOST_CYCLE_NOTES else some(names[:-1])
        message = f"these nodes depend on each other in a cycle: {shown}"
        report.error("cycle", notes[0].span, message, "delete one of these edges", *notes[1:])
        for needed, key in graph.subgraph(knot).edges:
            del needs[key][needed]


def _edge_note(source: NodeSource, needed: NodeSource) -> Note:
    span = next(edge.span for edge in source.depends_on if edge.text == needed.node.key)
    return Note(span, f"`{source.node.id}` depends on `{needed.node.id}`")
