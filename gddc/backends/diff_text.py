"""A list of changes as Markdown for a pull request, as plain text, and as JSON."""

import re
from collections.abc import Callable, Sequence

from gddc.backends.changes import SECTIONS, Change, Section
from gddc.backends.mermaid import render_mermaid
from gddc.backends.picture import Picture, box_of
from gddc.model.plan import Plan
from gddc.model.text import one_line, plural, some

COMMENT_LIMIT = 65_000  # GitHub takes 65,536, and the workflow adds its marker
"""GitHub's. It counts characters, and this counts bytes, of which there are no fewer."""

_TITLES: dict[Section, str] = {
    "guards": "Weakens a guard",
    "commands": "Shell commands",
    "voided": "Work and answers that it voids",
    "runnable": "Becomes runnable",
    "nodes": "Nodes and edges",
    "risk": "Colours and gates",
    "contracts": "Criteria and scope",
    "rules": "Other rules",
}
_LONGEST_VALUE, _MOST_BOXES, _ROOM_FOR_HEADINGS = 1_000, 30, 2_000


def as_json(changes: Sequence[Change]) -> list[dict[str, object]]:
    return [
        {
            "section": c.section,
            "kind": c.kind,
            "weakens": c.section == "guards",
            "subjects": c.subjects,
            "message": c.wording.format(*(f"`{v}`" for v in c.values)),
        }
        for c in changes
    ]


def as_text(changes: Sequence[Change]) -> str:
    lines = []
    for section in SECTIONS:
        if own := [change for change in changes if change.section == section]:
            shown = [f"  {_line(change, '`{}`'.format)}" for change in own]
            lines += [_TITLES[section], *shown, ""]
    return "\n".join(lines) or "The plan does not change."


def as_markdown(changes: Sequence[Change], old: Plan, new: Plan) -> str:
    """The changes as one GitHub comment. If it is too long, the weightiest sections stay."""
    if not changes:
        return "The plan does not change."
    picture = _picture(changes, old, new)
    drawing = f"```mermaid\n{render_mermaid(picture)}```" if picture.boxes else ""
    room = COMMENT_LIMIT - _ROOM_FOR_HEADINGS - len(drawing.encode())
    lines = []
    for section in SECTIONS:
        own = [change for change in changes if change.section == section]
        shown = []
        for change in own:
            line = f"- {_line(change, _code)}"
            if (room := room - len(line.encode()) - 1) < 0:
                break
            shown.append(line)
        if cut := len(own) - len(shown):
            shown.append(
                f"- **{plural(cut, 'more change')} did not fit.** `gddc diff --format text` has "
                "them all."
            )
        lines += [f"### {_TITLES[section]}", "", *shown, ""] if own else []
    return "\n".join([*lines, drawing])


def _line(change: Change, code: Callable[[str], str]) -> str:
    def shown(value: str) -> str:
        text = one_line(value.replace("\n", " ⏎ "))
        cut = len(text) - _LONGEST_VALUE
        more = f" **and {cut:,} more characters**" if cut > 0 else ""
        return code(text[:_LONGEST_VALUE]) + more

    subjects = some([*map(code, change.subjects[:8]), *change.subjects[8:]], 8)
    return f"{subjects}: {change.wording.format(*map(shown, change.values))}"


def _code(text: str) -> str:
    """The text as a Markdown code span, in which nothing is markup, a link or a mention."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _picture(changes: Sequence[Change], old: Plan, new: Plan) -> Picture:
    marks: dict[str, str] = {}
    for change in changes:
        usual = {"guards": "weakened", "runnable": "can start"}.get(change.section, "changed")
        for key in change.subjects:
            if change.kind.startswith("node-"):
                marks[key] = change.kind.removeprefix("node-")
            elif "/" in key:
                marks.setdefault(key, usual)
    nodes = old.nodes | new.nodes
    keys = dict.fromkeys(list(marks)[:_MOST_BOXES])
    near = [needed for key in keys for needed in nodes[key].depends_on]
    near += [key for key, node in new.nodes.items() if keys.keys() & node.depends_on]
    shown = [key for key in dict.fromkeys([*keys, *near]) if key in nodes][:_MOST_BOXES]
    boxes = tuple(
        box_of(new if k in new.nodes else old, nodes[k], marks.get(k, ""), stressed=k in marks)
        for k in shown
    )
    edges = [(needed, key) for key in shown for needed in nodes[key].depends_on if needed in shown]
    gone = [
        (n, key)
        for key in shown
        if key in old.nodes
        for n in old.nodes[key].depends_on
        if n in shown and (key not in new.nodes or n not in nodes[key].depends_on)
    ]
    kept = tuple(edge for edge in edges if edge not in gone)
    return Picture(boxes, kept, removed_edges=tuple(gone))
