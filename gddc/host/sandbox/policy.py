"""What a confined command may do with the file system."""

from pathlib import Path
from typing import Literal

from gddc.model.base import Frozen

Access = Literal["hide", "read", "write"]


class Policy(Frozen):
    access: dict[Path, Access]
    """By real path. The longest path that leads to a file decides; with none, it can be read."""
    sealed: tuple[Path, ...] = ()
    """Folders in which a hidden entry may appear, or be replaced, while the command runs."""

    def of(self, path: Path) -> Access:
        return next((self.access[p] for p in (path, *path.parents) if p in self.access), "read")

    def outermost_first(self) -> list[tuple[Path, Access]]:
        return sorted(self.access.items(), key=lambda item: len(item[0].parts))
