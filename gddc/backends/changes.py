"""One thing that a revision does to the plan."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, get_args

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
    """What happens alike to many subjects, as after an edit of the rules, is said once."""
    subjects: dict[Change, list[str]] = defaultdict(list)
    for subject, change in changes:
        subjects[change].append(subject)
    merged = [
        Change(c.section, c.kind, c.wording, c.values, tuple(names), c.rank)
        for c, names in subjects.items()
    ]
    return sorted(merged, key=lambda change: (SECTIONS.index(change.section), change.rank))


def weakens(kind: str, wording: str, *values: str, rank: int = 5) -> Change:
    return Change("guards", kind, wording, values, rank=rank)


def commands(
    what: str, old: dict[str, str], new: dict[str, str], *, guard: bool
) -> Iterable[Change]:
    """`guard`: these judge the work, so to drop or to rewrite one can weaken it."""
    for name in old | new:
        before, after = old.get(name, ""), new.get(name, "")
        if before and not after:
            yield Change(
                "guards" if guard else "commands",
                "command-removed",
                f"{what} {{}} is removed: {{}}",
                (name, before),
                rank=1,
            )
        elif before and before != after:
            yield Change(
                "guards" if guard else "commands",
                "command-changed",
                f"{what} {{}} changes from {{}} to {{}}",
                (name, before, after),
                rank=7,
            )
        elif before != after:
            yield Change("commands", "command-added", f"{what} {{}} is added: {{}}", (name, after))
