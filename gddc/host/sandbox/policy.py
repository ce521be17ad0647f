"""What a confined command may do: as the rules grant it, and as one machine enforces it."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal, get_args

from msgspec import field
from msgspec.structs import replace

from gddc.model.base import Frozen
from gddc.model.rules import Grants, Sandbox

Access = Literal["read", "write", "hide"]


class Fence(Frozen):
    """The one policy that a job carries to wherever it runs: its files, variables and network."""

    is_on: bool
    files: tuple[tuple[str, Access], ...] = ()
    """Paths as the rules name them. A later entry wins."""
    variables: tuple[str, ...] = ()
    """Those that it gets beyond the usual ones."""
    hosts: tuple[str, ...] = ()
    """Those that it may reach beyond the package registries."""
    is_private: bool = True

    @classmethod
    def of(cls, sandbox: Sandbox) -> Fence:
        fence = cls(sandbox.mode == "on", is_private=sandbox.network == "private")
        return fence.granting(sandbox, sandbox.hosts)

    def granting(self, more: Grants, hosts: Iterable[str] = ()) -> Fence:
        files = ((name, level) for level in get_args(Access) for name in getattr(more, level, ()))
        wider = replace(self, files=(*self.files, *files), hosts=(*self.hosts, *hosts))
        return replace(wider, variables=(*self.variables, *more.variables))

    @property
    def has_own_network(self) -> bool:
        """On this machine, whose owner may have waived it."""
        return self.is_on and self.is_private and not is_network_waived()


def is_network_waived() -> bool:
    return os.environ.get("GDDC_NETWORK") == "shared"


class Policy(Frozen):
    """A fence's files on one machine, with all that gddc itself hides and shows there."""

    access: dict[Path, Access]
    """By real path. The longest path that leads to a file decides; with none, it is hidden."""
    sealed: tuple[Path, ...] = ()
    """Folders in which a hidden entry may appear, or be replaced, while the command runs."""
    links: dict[Path, str] = field(default_factory=dict)
    """The symbolic links on the way to what is shown, each with its target."""
    has_scratch_home: bool = True
    """Whether it may write in an empty home that is deleted with it, where that can be had."""

    def of(self, path: Path) -> Access:
        return next((self.access[p] for p in (path, *path.parents) if p in self.access), "hide")

    def outermost_first(self) -> list[tuple[Path, Access]]:
        return sorted(self.access.items(), key=lambda item: len(item[0].parts))


def access_around(path: str, listed: Mapping[str, Access | None]) -> Access | None:
    """That of the longest listed path that leads to this one. Text is quicker than `Path`."""
    while path not in listed and path != "/":
        path = os.path.dirname(path)
    return listed.get(path)


def lies_in(path: str, *folders: str) -> bool:
    """Whether it is one of these folders, or under one. All are real paths."""
    return path.startswith(folders) and f"{path}/".startswith(tuple(f"{f}/" for f in folders))
