"""One thing that a revision does to the plan."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, get_args

from msgspec.structs import replace

from gddc.model.base import Frozen

Section = Literal["guards", "commands", "voided", "runnable", "nodes", "risk", "contracts", "rules"]
SECTIONS: tuple[Section, ...] = get_args(Section)


class Change(Frozen):
    section: Section
    kind: str
    wording: str
    """Each `{}` stands for one of `values`, which are users' text and are shown as code."""
    values: tuple[str, ...] = ()
    subjects: tuple[str, ...] = ()
    """Nodes, or for a change of the rules, graphs."""
    rank: int = 5
    """Lower comes first within its section."""


def grouped(changes: Iterable[tuple[str, Change]]) -> list[Change]:
    """Sorts the changes, and merges those that are alike for many subjects into one."""
    subjects: dict[Change, list[str]] = defaultdict(list)
    for subject, change in changes:
        subjects[change].append(subject)
    merged = [replace(change, subjects=tuple(names)) for change, names in subjects.items()]
    return sorted(merged, key=lambda change: (SECTIONS.index(change.section), change.rank))


def weakens(kind: str, wording: str, *values: str, rank: int = 5) -> Change:
    return Change("guards", kind, wording, values, rank=rank)


def commands(
    what: str, old: dict[str, str], new: dict[str, str], *, guard: bool
) -> Iterable[Change]:
    """The changes to named commands. With `guard` they judge work, so an edit may weaken them."""
    section: Section = "guards" if guard else "commands"
    for name in old | new:
        before, after = old.get(name, ""), new.get(name, "")
        if before and not after:
            wording = f"{what} {{}} is removed: {{}}"
            yield Change(section, "command-removed", wording, (name, before), rank=1)
        elif before and before != after:
            wording = f"{what} {{}} changes from {{}} to {{}}"
            yield Change(section, "command-changed", wording, (name, before, after), rank=7)
        elif before != after:
            yield Change("commands", "command-added", f"{what} {{}} is added: {{}}", (name, after))
