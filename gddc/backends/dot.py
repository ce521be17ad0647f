"""The plan as a Graphviz graph."""

import textwrap

from gddc.model.node import Color, NodeType
from gddc.model.plan import Plan, PlannedNode
from gddc.model.text import one_line

_FILLS: dict[Color, str] = {"green": "#d5efd9", "yellow": "#fdf3c8", "red": "#f9d6d2"}
_SHAPES: dict[NodeType, str] = {"capability": "box", "milestone": "hexagon", "constraint": "note"}


def render_dot(plan: Plan) -> str:
    clusters: dict[str, list[str]] = {name: [] for name in plan.graphs}
    for node in plan.nodes.values():
        clusters[node.graph].append(f"    {_quoted(node.key)} [{_attributes(plan, node)}];")
    lines = ["digraph gddc {", "  rankdir=LR;", '  node [fontname="Helvetica", style=filled];']
    for name, members in clusters.items():
        lines += [
            f"  subgraph {_quoted(f'cluster_{name}')} {{",
            f"    label={_quoted(name)};",
            *members,
            "  }",
        ]
    for node in plan.nodes.values():
        lines += [f"  {_quoted(needed)} -> {_quoted(node.key)};" for needed in node.depends_on]
    return "\n".join([*lines, "}", ""])


def _attributes(plan: Plan, node: PlannedNode) -> str:
    has_risk = node.type == "capability"
    color = plan.recipe(node).risk.color
    # The colour is also a word, for those who cannot tell the hues apart.
    facts = [color if has_risk else node.type, *([node.status] if node.status != "pending" else [])]
    title = textwrap.wrap(one_line(node.title), 32, max_lines=4, placeholder="...")
    label = _quoted(node.id, *title, f"({', '.join(facts)})")
    fill = _FILLS[color] if has_risk and node.status != "complete" else "#eeeeee"
    return f'label={label}, shape={_SHAPES[node.type]}, fillcolor="{fill}"'


def _quoted(*lines: str) -> str:
    escaped = (s.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for s in lines)
    return '"' + "\\n".join(escaped) + '"'
