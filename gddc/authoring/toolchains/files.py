"""A project's files, wherever they are kept, and the settings in them."""

import json
import re
import tomllib
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from gddc.model.errors import GddcError
from gddc.model.text import decode

Table = dict[str, Any]

_AUTOMATION = (
    r"\.github/workflows/[^/]+|\.gitlab-ci\.yml|\.pre-commit-config\.yaml|tox\.(ini|toml)"
    r"|noxfile\.py|(GNU)?[Mm]akefile|[Jj]ustfile"
)


class Files:
    def __init__(
        self, paths: Iterable[str], read: Callable[[str], bytes], folder: str = ""
    ) -> None:
        """`paths` start at `folder`, empty or ending in a slash. `read` takes a whole path."""
        self.paths, self._read, self.folder = frozenset(paths), read, folder

    def __contains__(self, path: str) -> bool:
        return path in self.paths

    def inside(self, name: str) -> Files:
        start = f"{name}/"
        paths = (path.removeprefix(start) for path in self.paths if path.startswith(start))
        return Files(paths, self._read, self.folder + start)

    def matching(self, pattern: str) -> list[str]:
        return sorted(filter(re.compile(pattern).fullmatch, self.paths))

    def text(self, path: str) -> str:
        return decode(self._read(self.folder + path), "replace") if path in self else ""

    def table(self, path: str) -> Table:
        """The keys of a TOML or JSON file. One that is not there has none."""
        loads = tomllib.loads if path.endswith(".toml") else json.loads
        try:
            return table_at(loads(self.text(path))) if path in self else {}
        except (ValueError, RecursionError) as error:
            raise GddcError(
                f"{self.folder}{path} cannot be read: {error}. Mend it and commit, then run "
                "`gddc init` again."
            ) from None

    @cached_property
    def automation(self) -> str:
        """The text of CI and of task runners, which shows what the project runs on itself."""
        text = "\n".join(map(self.text, self.matching(_AUTOMATION)))
        return re.sub(r"(?m)^\s*#.*", "", text)


def value_at(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def table_at(value: object, *keys: str) -> Table:
    found = value_at(value, *keys)
    return found if isinstance(found, dict) else {}


def texts_at(value: object, *keys: str) -> list[str]:
    found = value_at(value, *keys)
    return [each for each in found if isinstance(each, str)] if isinstance(found, list) else []
