"""Warns of a pattern whose folder the repo lacks, where the repo has one that is called alike."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial

from gddc.host import trees
from gddc.model.patterns import pattern
from gddc.model.plan import PlannedNode
from gddc.model.text import nearest, some
from gddc.state.query.project import Project

_ALIKE = (
    ("test", "tests", "__tests__", "spec", "specs", "testing"),
    ("doc", "docs", "documentation"),
    ("src", "source", "lib"),
)
_MOST_WARNINGS = 10


def folder_warnings(project: Project, nodes: Iterable[PlannedNode]) -> list[str]:
    @cache
    def folders_in(graph: str, parent: str) -> frozenset[str]:
        work = project.find_work_repo(graph)
        if not (work and (tip := work.find_main_tip())):
            return frozenset()
        listed = trees.listing(work.repo, f"{tip}:{parent}")
        return frozenset(name for name, entry in listed.items() if entry.mode == trees.FOLDER)

    users: dict[tuple[str, str], dict[str, None]] = {}
    for node in nodes:
        for mistake in mistaken_folders(node.patterns, partial(folders_in, node.graph)):
            users.setdefault(mistake, {})[node.key] = None
        if len(users) >= _MOST_WARNINGS:
            break
    return [
        f"main has no `{named}/`, which is in the paths of {some(list(keys), 3)}. "
        f"Did you mean `{real}/`?"
        for (named, real), keys in users.items()
    ]


def mistaken_folders(
    patterns: Iterable[str], folders_in: Callable[[str], frozenset[str]]
) -> Iterator[tuple[str, str]]:
    """Each missing folder, with the real one. A scope that has both means to make the new one."""
    prefixes = [pattern(text).prefix for text in patterns]
    for prefix in dict.fromkeys(each.rpartition("/")[0] for each in prefixes):
        parent = ""
        for name in filter(None, prefix.split("/")):
            if name not in (there := folders_in(parent)):
                real = _called_alike(name, there)
                if real and not any(each.startswith(f"{parent}{real}/") for each in prefixes):
                    yield parent + name, parent + real
                break
            parent += f"{name}/"


def _called_alike(name: str, there: frozenset[str]) -> str | None:
    synonyms = {name.lower()}.union(*(group for group in _ALIKE if name.lower() in group))
    if found := sorted(each for each in there if each.lower() in synonyms):
        return found[0]
    is_numbered = any(char.isdigit() for char in name)  # `v2` beside `v1` is no slip
    return None if is_numbered else nearest(name, sorted(there), 0.85)
