"""Links nodes into one DAG, and reports what keeps them from being one."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import pairwise

import networkx as nx

from gddc.compiler.fields import Located
from gddc.compiler.read_node import NodeSource
from gddc.model.base import Frozen
from gddc.model.diagnostics import Note, Report, Span
from gddc.model.node import PRIORITIES
from gddc.model.text import nearest, some

_MOST_GUESSES = 20  # each guess reads every id
_MOST_CYCLE_NOTES = 20


class Dag(Frozen):
    sources: dict[str, NodeSource]
    """By key. Dependencies come first; then priority, then the longest chain of dependents."""
    dependencies: dict[str, tuple[str, ...]]
    dependents: dict[str, tuple[str, ...]]


def link(sources: Iterable[NodeSource], unread: Collection[str], report: Report) -> Dag:
    """`unread` names the nodes whose files have errors, so that edges to them add no more."""
    nodes = _by_key(sources, report)
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(nodes)
    unknown = 0
    for key, source in nodes.items():
        for edge in source.depends_on:
            if edge.text == key:
                message = f"`{source.node.id}` depends on itself"
                report.error("self-dependency", edge.span, message, "delete this entry")
            elif edge.text in nodes:
                graph.add_edge(edge.text, key)
            elif edge.text not in unread:
                unknown += 1
                _report_unknown(source, edge, nodes if unknown <= _MOST_GUESSES else {}, report)
    order = _ordered(graph, nodes, report)
    return Dag(
        {key: nodes[key] for key in order},
        {key: tuple(graph.predecessors(key)) for key in order},
        {key: tuple(graph.successors(key)) for key in order},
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


def _ordered(graph: "nx.DiGraph[str]", nodes: dict[str, NodeSource], report: Report) -> list[str]:
    try:
        order = list(nx.topological_sort(graph))
    except nx.NetworkXUnfeasible:
        _report_and_cut_cycles(graph, nodes, report)
        order = list(nx.topological_sort(graph))
    chain: dict[str, int] = defaultdict(int)
    for key in reversed(order):
        chain[key] = 1 + max((chain[after] for after in graph.successors(key)), default=0)

    def urgency(key: str) -> tuple[int, int, str]:
        return PRIORITIES.index(nodes[key].node.priority), -chain[key], key

    return list(nx.lexicographical_topological_sort(graph, key=urgency))


def _report_and_cut_cycles(
    graph: "nx.DiGraph[str]", nodes: dict[str, NodeSource], report: Report
) -> None:
    for knot in [part for part in nx.strongly_connected_components(graph) if len(part) > 1]:
        first = min(knot)
        second = min(key for key in graph.predecessors(first) if key in knot)
        path = nx.shortest_path(graph, first, second)
        cycle = [first, *reversed(path)]
        notes = [
            Note(
                _edge_span(nodes[key], needed),
                f"`{nodes[key].node.id}` depends on `{nodes[needed].node.id}`",
            )
            for key, needed in pairwise(cycle[:_MOST_CYCLE_NOTES])
        ]
        names = [nodes[key].node.id for key in cycle]
        shown = " -> ".join(names) if len(names) <= _MOST_CYCLE_NOTES else some(names[:-1])
        message = f"these nodes depend on each other in a cycle: {shown}"
        report.error("cycle", notes[0].span, message, "delete one of these edges", *notes[1:])
        graph.remove_edges_from(list(graph.subgraph(knot).edges))


def _edge_span(source: NodeSource, needed: str) -> Span:
    return next(edge.span for edge in source.depends_on if edge.text == needed)
