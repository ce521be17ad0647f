"""A picture as Graphviz's DOT, and through it as SVG or PNG."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from itertools import pairwise

lazy import pygraphviz

from gddc.backends.picture import FILLS, Box, Picture

_CHAIN = 'color="#1f3a93", penwidth=2.4'
_STYLES = {
    "capability": "rounded,filled",
    "milestone": "filled,diagonals",
    "constraint": "filled,dashed",
}
_GATE_SIGNS = {"passed": "✓", "pending": "·", "running": "▶", "waiting": "●"}


def render_dot(picture: Picture, *, links: bool = False) -> str:
    """The picture as DOT. With `links`, each box leads to the anchor of its node's key."""
    lines = [
        "digraph gddc {",
        '  graph [rankdir=LR, fontname="Helvetica", fontsize=12];',
        "  graph [nodesep=0.25, ranksep=0.45, pad=0.2];",
        '  node [fontname="Helvetica", fontsize=11, shape=box, margin="0.16,0.08", color=gray45];',
        '  edge [color="#777777", arrowsize=0.7];',
        f"  label=<{_legend(picture)}>;",
    ]
    for name, boxes in reversed(picture.by_graph.items()):  # Graphviz stacks things upward
        lines.append(f'  subgraph "cluster_{name}" {{')
        lines.append(f'    label="{name}"; labeljust=l; color="#cccccc";')
        lines += [f'    "{box.key}" [{_attributes(box, links)}];' for box in boxes[::-1]] + ["  }"]
    chain = picture.chain_edges
    for a, b in picture.edges:
        style = f" [{_CHAIN}, weight=4]" if (a, b) in chain else ""
        lines.append(f'  "{a}" -> "{b}"{style};')
    return "\n".join([*lines, "}", ""])


def draw(picture: Picture, kind: str, *, links: bool = False) -> bytes:
    graph = pygraphviz.AGraph(string=render_dot(picture, links=links))
    # Nodes with no edge would stand in one long column. Unseen edges set them in rows.
    linked = {key for edge in picture.edges for key in edge}
    for boxes in picture.by_graph.values():
        loose = [box.key for box in boxes if box.key not in linked]
        width = max(math.isqrt(len(loose)), 1)
        for place, pair in enumerate(pairwise(loose), 1):
            if place % width:
                graph.add_edge(*pair, style="invis")
    with _silenced():
        drawn: bytes = graph.draw(format=kind, prog="dot")
    return drawn


@contextmanager
def _silenced() -> Iterator[None]:
    """Mutes standard error, where Graphviz's font library complains of newer systems' settings."""
    kept = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)


def _attributes(box: Box, links: bool) -> str:
    title = "".join(f"{_text(line)}<br/>" for line in box.title)
    gates = "".join(f"<br/>{_GATE_SIGNS.get(state, '!')} {gate}" for gate, state in box.gates)
    facts = f'<font point-size="10" color="#444444">{box.facts}{gates}</font>'
    attributes = [
        f"label=<<b>{box.id}</b><br/>{title}{facts}>",
        f'style="{_STYLES[box.type]}"',
        f'fillcolor="{FILLS[box.fill]}"',
        f'tooltip="{box.key}"',
        _CHAIN if box.stressed else "",
        f'href="#{box.key}"' if links else "",
        'fontcolor="#666666"' if box.fill == "closed" else "",
    ]
    return ", ".join(filter(None, attributes))


def _text(line: str) -> str:
    return escape(line, quote=False).replace("\\", "\\\\").replace("]", "&#93;")


def _legend(picture: Picture) -> str:
    risks = "".join(
        f'<td bgcolor="{FILLS[name]}">{name}</td>' for name in ("green", "yellow", "red", "closed")
    )
    cells = f"<td>Legend:</td>{risks}<td>▶ can move</td><td>● waits</td><td>! parked</td>"
    if picture.chain:
        chain = f"<b>bold:</b> the longest open chain, {len(picture.chain)} nodes"
        cells += f'<td><font color="#1f3a93">{chain}</font></td>'
    return f'<table border="0" cellpadding="4"><tr>{cells}</tr></table>'
