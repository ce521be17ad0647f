"""Warns of open nodes that may run side by side on the same files."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from gddc.compiler.link import Dag
from gddc.model.diagnostics import Note, Report, Span
from gddc.model.patterns import overlaps, pattern

# Patterns that start alike must be compared in pairs. This keeps that linear.
_COMPARISONS_PER_PATTERN = 200


def warn_of_overlaps(dag: Dag, keys: list[str], report: Report) -> None:
    """Warns of overlaps among `keys`: the open nodes of one repo, dependencies first."""
    owners: dict[str, dict[str, Span]] = defaultdict(dict)
    for key in keys:
        for located in dag.sources[key].patterns:
            owners[located.text].setdefault(key, located.span)
    rivals: dict[str, list[str]] = defaultdict(list)
    for wide, narrow in _overlapping(owners, report):
        if len(owners[wide]) > 1 or owners[wide].keys() != owners[narrow].keys():
            rivals[wide].append(narrow)
            if narrow != wide:
                rivals[narrow].append(wide)
    warned: set[str] = set()
    for clash in _clashes(dag, owners, rivals, warned):
        (key, text), (other_key, other_text) = sorted(clash, key=lambda end: _wide_first(end[1]))
        if text not in warned:
            warned.add(text)
            node, other = dag.sources[key].node, dag.sources[other_key].node
            report.warn(
                "overlap",
                owners[text][key],
                f"`{node.id}` and `{other.id}` may both change `{other_text}`, and neither waits "
                "for the other",
                "both may add lines; if they rewrite the same ones, the second costs another "
                "round, which a `depends_on` would save",
                Note(owners[other_text][other_key], f"`{other.id}` lists it here"),
            )


def _wide_first(text: str) -> tuple[str, bool, str]:
    """A sort key that puts a pattern before those that start with its fixed part."""
    parsed = pattern(text)
    return parsed.prefix, not parsed.is_subtree, text


def _overlapping(owners: dict[str, dict[str, Span]], report: Report) -> Iterator[tuple[str, str]]:
    budget = _COMPARISONS_PER_PATTERN * len(owners)
    enclosing: list[str] = []
    for text in sorted(owners, key=_wide_first):
        prefix = pattern(text).prefix
        while enclosing and not prefix.startswith(pattern(enclosing[-1]).prefix):
            enclosing.pop()
        enclosing.append(text)
        budget -= len(enclosing)
        if budget < 0:
            message = "too many patterns start alike to look for every overlap"
            span = next(iter(owners[text].values()))
            report.warn("overlap", span, message, "start each pattern with its folder")
            return
        if len(enclosing) > 1 or len(owners[text]) > 1:
            yield from ((wide, text) for wide in enclosing if wide == text or overlaps(wide, text))


def _clashes(
    dag: Dag, owners: dict[str, dict[str, Span]], rivals: dict[str, list[str]], warned: set[str]
) -> Iterator[tuple[tuple[str, str], tuple[str, str]]]:
    """Pairs of (node, pattern) that overlap with no path between the nodes.

    Sets of nodes are bit masks. A node's ancestors are dropped once its dependents have them.
    """
    contested: dict[str, list[str]] = defaultdict(list)
    for text in rivals:
        for key in owners[text]:
            contested[key].append(text)
    by_bit: list[str] = []
    users: dict[str, int] = defaultdict(int)
    lineage: dict[str, int] = {}
    visits: Counter[str] = Counter()
    for key in dag.sources if contested else ():
        ancestors = 0
        for needed in dag.dependencies[key]:
            ancestors |= lineage[needed]
            visits[needed] += 1
            if visits[needed] == len(dag.dependents[needed]):
                del lineage[needed]
        if key in contested:
            for text in contested[key]:
                for rival in () if text in warned else rivals[text]:
                    if rival not in warned and (strangers := users[rival] & ~ancestors):
                        yield (key, text), (by_bit[strangers.bit_length() - 1], rival)
            bit = 1 << len(by_bit)
            by_bit.append(key)
            ancestors |= bit
            for text in contested[key]:
                users[text] |= bit
        if dag.dependents[key]:
            lineage[key] = ancestors
