"""What a confined command may do: as the rules grant it, and as one machine enforces it."""

from pathlib import Path
from typing import Literal, get_args

from gddc.model.base import Frozen
from gddc.model.rules import Grants, Sandbox

Access = Literal["read", "write", "hide"]


class Fence(Frozen):
    """The one policy that a job carries to wherever it runs."""

    is_on: bool
    files: tuple[tuple[str, Access], ...]
    """Paths as the rules name them. A later entry wins."""
    variables: tuple[str, ...]
    """Those that it gets beyond the usual ones."""

    @classmethod
    def of(cls, sandbox: Sandbox, *more: Grants) -> "Fence":
        grants, levels = (sandbox, *more), get_args(Access)
        files = ((name, a) for each in grants for a in levels for name in getattr(each, a))
        variables = (name for each in grants for name in each.variables)
        return cls(sandbox.mode == "on", tuple(files), tuple(variables))


class Policy(Frozen):
    """A fence's files on one machine, with all that gddc itself hides and shows there."""

    access: dict[Path, Access]
    """By real path. The longest path that leads to a file decides; with none, it can be read."""
    sealed: tuple[Path, ...] = ()
    """Folders in which a hidden entry may appear, or be replaced, while the command runs."""

    def of(self, path: Path) -> Access:
        return next((self.access[p] for p in (path, *path.parents) if p in self.access), "read")

    def outermost_first(self) -> list[tuple[Path, Access]]:
        return sorted(self.access.items(), key=lambda item: len(item[0].parts))
