"""A picture as a Mermaid flowchart."""

import re

from gddc.backends.picture import FILLS, Box, Picture

_SHAPES = {"capability": ("(", ")"), "milestone": ("{{", "}}"), "constraint": ("[/", "/]")}


def render_mermaid(picture: Picture, *, legend: bool = False) -> str:
    # An id such as `end` would be a keyword, so the boxes are numbered.
    names = {box.key: f"n{number}" for number, box in enumerate(picture.boxes)}
    lines = ["flowchart LR"]
    for number, (graph, boxes) in enumerate(picture.by_graph.items()):
        shapes = [f"    {names[box.key]}{_shape(box)}" for box in boxes]
        lines += [f'  subgraph g{number}["{_text(graph)}"]', *shapes, "  end"]
    chain = picture.chain_edges
    for a, b in picture.edges:
        lines.append(f"  {names[a]} {'==>' if (a, b) in chain else '-->'} {names[b]}")
    lines += [f"  {names[a]} -. removed .-> {names[b]}" for a, b in picture.removed_edges]
    if legend:
        signs = "Legend: ▶ can move · ● waits · ! parked · ✓ closed"
        lines.append(f'  legend["{signs}<br>bold: the longest open chain"]:::closed')
    for name, fill in FILLS.items():
        lines.append(f"  classDef {name} fill:{fill},stroke:#777,color:#111")
    stressed = [names[box.key] for box in picture.boxes if box.stressed]
    lines += [f"  style {name} stroke:#1f3a93,stroke-width:3px" for name in stressed]
    return "\n".join([*lines, ""])


def _shape(box: Box) -> str:
    gates = [f"{gate}: {state}" for gate, state in box.gates]
    label = "<br>".join([f"<b>{box.id}</b>", *map(_text, (*box.title, box.facts, *gates))])
    opening, closing = _SHAPES[box.type]
    return f'{opening}"{label}"{closing}:::{box.fill}'


def _text(text: str) -> str:
    """Escapes all punctuation, since Mermaid reads markup, entities and math even in quotes."""
    return re.sub(r"[!-+/:-@\[-`{-~]", lambda found: f"#{ord(found[0])};", text)
