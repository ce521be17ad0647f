"""The compiler's input: paths and bytes, wherever they came from."""

import re

from gddc.model.base import Frozen, digest_bytes

RULES = "rules.toml"
OWN_TEMPLATES = "graphs/_templates"

_SKIPPED = re.compile(r"^\.|\.bak$", re.IGNORECASE)
_YAML = (".yaml", ".yml")


class Sources(Frozen):
    files: dict[str, bytes]
    """By path from the root. A file past the size limit is cut off just beyond it."""
    prefix: str = ""
    """The root's path in its own repo: empty, or ending in a slash."""
    folders: frozenset[str] = frozenset()
    """The root's folders that hold a repo. They tell `repo: apps/web` from `repo: owner/name`."""

    def digests(self) -> dict[str, str]:
        return {path: digest_bytes(data) for path, data in self.files.items()}


def is_graph(folder: str) -> bool:
    return not folder.startswith("_") and not _SKIPPED.search(folder)


def is_node_file(name: str) -> bool:
    return name.lower().endswith(_YAML) and not name.startswith(".")


def settings_of(graph: str) -> tuple[str, ...]:
    """Each file that may hold settings for this graph."""
    return (RULES, *(f"graphs/{graph}/{name}" for name in (RULES, "project.yaml", "project.yml")))


def is_source(path: str) -> bool:
    parts = path.split("/")
    if len(parts) < 3 or parts[0] != "graphs" or not is_graph(parts[1]):
        return path == RULES
    if len(parts) > 3 and parts[2] == "nodes":
        return all(map(is_graph, parts[3:-1])) and is_node_file(parts[-1])
    return path in settings_of(parts[1])


def is_brief(path: str) -> bool:
    """Whether a path is one of the project's own templates, or a file that a brief may include."""
    name = path.rpartition("/")[2]
    if not path.startswith(f"{OWN_TEMPLATES}/") or _SKIPPED.search(name) or name.endswith("~"):
        return False
    return name.endswith(".j2") or path.startswith(f"{OWN_TEMPLATES}/briefs/")


class Entry(Frozen):
    """A file in a git tree."""

    mode: str
    oid: str
