"""Orders imported tasks: their own edges, and what the parts of a task take over from it."""

from collections.abc import Iterable

import networkx as nx

from gddc.authoring.importers.source import Imported, Task

# Of the edges in a cycle, one with the lowest of these is dropped.
_INHERITED, _STATED, _PART = range(3)
_MOST_PARENTS_TOLD = 3


def link(found: Imported) -> nx.DiGraph[str]:
    """The tasks by name, with an edge from each to those that wait for it, and no cycle."""
    tasks = {task.name: task for task in found.tasks}
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(tasks)
    for task in found.tasks:
        for needed, rank in (
            dict.fromkeys(task.after, _STATED) | dict.fromkeys(task.parts, _PART)
        ).items():
            if needed in graph and needed != task.name:
                graph.add_edge(needed, task.name, rank=rank)
            else:
                fault = "itself" if needed in graph else "not in the file"
                found.left[f"the edge from {task.name} to {needed}, which is {fault}"] += 1
    _cut_cycles(graph, found)
    _pass_down(graph, (tasks[name] for name in reversed(list(nx.topological_sort(graph)))), tasks)
    _cut_cycles(graph, found)
    return graph


def _pass_down(
    graph: nx.DiGraph[str], parents_first: Iterable[Task], tasks: dict[str, Task]
) -> None:
    """An open part waits for what holds up its parent, and is told what the parent asks for."""
    told: dict[str, list[str]] = {}
    for task in parents_first:
        ranks = {name: edge["rank"] for name, edge in graph.pred[task.name].items()}
        blockers = [name for name, rank in ranks.items() if rank != _PART and task.is_open]
        above = told.get(task.name, [])[:_MOST_PARENTS_TOLD]
        parts = [tasks[name] for name, rank in ranks.items() if rank == _PART]
        for_its_parts = [_as_parent(task), *above] if parts else []
        for part in (part for part in parts if part.is_open):
            new = (name for name in blockers if not graph.has_edge(name, part.name))
            graph.add_edges_from([(name, part.name) for name in new], rank=_INHERITED)
            told[part.name] = for_its_parts
            if task.values.get("status") == "deferred" and not part.values.get("status"):
                part.values["status"] = "deferred"
        if above:
            task.values["context"] = "\n\n".join(filter(None, [task.values.get("context"), *above]))


def _as_parent(task: Task) -> str:
    criteria = "\n".join(f"- {each}" for each in task.values.get("acceptance_criteria", ()))
    sections = (
        f"### This is one part of: {task.values['title']}\n"
        "Other nodes have its other parts, so what follows is background.",
        task.values.get("why"),
        task.values.get("context"),
        criteria and f"Once all its parts are done, it is judged by this:\n{criteria}",
    )
    return "\n\n".join(filter(None, sections))


def _cut_cycles(graph: nx.DiGraph[str], found: Imported) -> None:
    knots = [graph]
    while knots:
        within = knots.pop()
        for members in [each for each in nx.strongly_connected_components(within) if len(each) > 1]:
            knot: nx.DiGraph[str] = nx.DiGraph()
            knot.add_edges_from((a, b) for a in sorted(members) for b in graph[a] if b in members)
            cycle = nx.find_cycle(knot)
            needed, name = min(cycle, key=lambda edge: graph.edges[edge]["rank"])[:2]
            for each in (graph, knot):
                each.remove_edge(needed, name)
            found.left[f"the edge from {name} to {needed}, which closed a cycle"] += 1
            knots.append(knot)
