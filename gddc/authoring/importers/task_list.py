"""Parses the Markdown of Spec Kit's tasks.md into phases and their items."""

import re
from collections import Counter
from dataclasses import dataclass, field

from gddc.authoring.importers.source import text_of
from gddc.model.text import printable

_ITEM = re.compile(
    r"\s*(?:[-*+]|\d+\.|#{3,})\s+\[\s*(.?)\s*\]\s+[*_`\[]*(T-?\d+(?:[.-]?[a-z0-9]+)*+)[*_`\]:.]*\s+(.*)",
    re.IGNORECASE,
)
_CHECKBOX = re.compile(r"\s*[-*+]\s+\[[ xX]?\]\s")
_TAGS = re.compile(r"(?:[*`]*\[[^\]]{1,20}\](?!\()[*`]*\s*)*")
_HEADING = re.compile(r"(#+)\s+(.*)")
_RULE = re.compile(r"\s*([-*_]\s*){3,}")


@dataclass
class Item:
    id: str
    line: int
    text: str
    is_done: bool
    is_parallel: bool
    section: str
    """The heading within its phase."""
    details: list[str] = field(default_factory=list)
    """The lines that are indented under it."""


@dataclass
class Phase:
    title: str = ""
    notes: list[str] = field(default_factory=list)
    """Its prose, such as its goal, its independent test and its checkpoint."""
    items: list[Item] = field(default_factory=list)


def parse(text: str, left: Counter[str]) -> tuple[str, list[Phase]]:
    """The list's title, and the phases that have an item. It counts in `left` what it skips."""
    title, section, phases = "", "", [Phase()]
    item, is_fenced, outer = None, False, phases[0]
    for number, line in enumerate(_without_comments(printable(text)).split("\n"), 1):
        is_code, is_indented = is_fenced or line.lstrip().startswith("```"), line[:1].isspace()
        is_fenced ^= line.lstrip().startswith("```") and line.count("```") == 1
        if not line.strip():
            continue
        if not is_code and (found := _ITEM.match(line)):
            item = _item(found, number, section)
            phases[-1].items.append(item)
        elif item and (is_indented or is_code):
            item.details.append(line.rstrip())
        elif not is_code and (heading := _HEADING.match(line)):
            item, section = None, text_of(heading[2])
            title = title or section * (heading[1] == "#")
            if len(heading[1]) <= 2:
                phases.append(outer := Phase(section))
                section = ""
            elif re.match(r"\W*phase\b", section, re.IGNORECASE):
                phases.append(Phase(section, list(outer.notes)))
                section = ""
        else:
            item = None
            if _CHECKBOX.match(line):
                left["checklist items with no task id"] += 1
            elif not _RULE.fullmatch(line):
                phases[-1].notes.append(text_of(line))
    return title, [phase for phase in phases if phase.items]


def _without_comments(text: str) -> str:
    """Keeps the lines' numbers."""
    comment = re.compile(r"^[ \t]*<!--(?:(?!<!--).)*?-->", re.DOTALL | re.MULTILINE)
    return comment.sub(lambda found: "\n" * found[0].count("\n"), text)


def _item(found: re.Match[str], number: int, section: str) -> Item:
    tags = next(_TAGS.finditer(found[3]))[0]
    text = text_of(found[3][len(tags) :]) or found[2]
    is_done, is_parallel = found[1] in ("x", "X", "✓", "✔", "✅"), "[P]" in tags.upper()
    return Item(found[2].lower(), number, text, is_done, is_parallel, section)
