"""A home for one call, since programs write under HOME and the sandbox keeps the user's shut."""

import os
import tempfile
from pathlib import Path


def make_home(opened: tuple[str, ...]) -> Path:
    """Makes a temporary home, with links to the user's tools and to the paths in `opened`."""
    own, home = Path.home(), Path(tempfile.mkdtemp(prefix="home-"))
    inside = [path.relative_to(own) for path in map(Path, opened) if own in path.parents]
    linked: set[Path] = set()
    for name in sorted(inside):
        if linked.isdisjoint(name.parents) and os.path.exists(own / name):
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).symlink_to(own / name)
            linked.add(name)
    return home
