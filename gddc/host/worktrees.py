"""The folder beside a work repo that holds the checkouts of its nodes."""

import os
from pathlib import Path

from gddc.host.files import write_atomically
from gddc.model.errors import GddcError

OURS = ".gddc"
"""It has gddc's own notes on each checkout, under the checkout's name."""
FOR_CHECKS, FOR_READING = ".checks", ".reading"


def claim(folder: Path) -> None:
    """Makes the folder. gddc deletes in it, so it must hold nothing else."""
    others = set(os.listdir(folder)) if folder.is_dir() else set()
    if others and not (folder / OURS).is_dir():
        raise GddcError(
            f"{folder} has files that gddc did not put there. "
            "Move them, or name another folder in [parallel] folder."
        )
    (folder / OURS).mkdir(parents=True, exist_ok=True)
    if not (folder / ".gitignore").exists():
        write_atomically(folder / ".gitignore", b"*\n")


def checkouts_of(slug: str) -> tuple[str, ...]:
    """The names of all that a node may have. The Builder's is first."""
    return slug, f"{FOR_CHECKS}/{slug}", f"{FOR_READING}/{slug}"


def slugs_in(folder: Path) -> set[str]:
    """The nodes that have a checkout here."""
    places = (folder / OURS / each for each in ("", FOR_CHECKS, FOR_READING))
    names = (name for place in places if place.is_dir() for name in os.listdir(place))
    return {name for name in names if not name.startswith(".")}


def owner_name(folder: Path, root: Path) -> str:
    """Names a root in a way that holds when it is moved together with its checkouts."""
    return os.path.relpath(root, folder)
