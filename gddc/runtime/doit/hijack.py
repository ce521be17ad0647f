"""The files in the root that doit obeys before gddc has a say. No node may change them."""

import re
import tomllib

from gddc.host import trees
from gddc.host.repo import Repo

# Python takes a package, an extension or compiled code of that name in place of dodo.py.
_LOADED = re.compile(
    r"doit\.cfg|dodo(/__init__\..*|(\..*)?\.(so|pyc))?|__pycache__(/dodo\..*)?", re.IGNORECASE
)


def objection(repo: Repo, change: trees.Change, prefix: str | None) -> str | None:
    """Why doit forbids this change. `prefix` is the root's path in the repo, if it lies there."""
    if prefix is None or not change.path.startswith(prefix) or change.new is None:
        return None
    name = change.path.removeprefix(prefix)
    is_link = change.new.mode == trees.SYMLINK
    if _LOADED.fullmatch(name) and (is_link or name != "dodo"):
        return "would be loaded by doit, outside the sandbox"
    if name.lower() == "pyproject.toml":
        old, new = (_settings(trees.read(repo, each)) for each in (change.old, change.new))
        if old != new:
            return "must stay valid TOML, with [tool.doit] as it was, since doit obeys it"
    return None


def _settings(data: bytes) -> object:
    try:
        return tomllib.loads(data.decode()).get("tool", {}).get("doit", {})
    except ValueError, AttributeError, RecursionError:
        return None
