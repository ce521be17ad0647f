"""doit's database, as a read-only view of the stamps. A stamp lists what its task passed with.

doit imports this module on every run in the environment, so it imports nothing heavy.
"""

import json
from collections.abc import Callable
from hashlib import blake2b
from pathlib import Path
from typing import Any

from doit.dependency import FileChangedChecker

PASSED = "passed"
"""The state of an input that is a stamp. It only has to be there."""


def file_digest(path: str) -> str:
    """A digest of its content. Empty if it is gone, as after a compile that dropped its node."""
    try:
        return blake2b(Path(path).read_bytes(), digest_size=16).hexdigest()
    except FileNotFoundError:
        return ""


class ContentChecker(FileChangedChecker):  # type: ignore[misc]
    def check_modified(self, file_path: str, file_stat: object, state: str) -> bool:
        return state != PASSED and state != file_digest(file_path)

    def get_state(self, dep: str, current_state: object) -> None:
        """The stamp has it already."""


class LedgerView:
    desc = "the stamps that gddc derives from its ledger (read-only)"

    def __init__(self, name: str, codec: object, module_name: str | None = None) -> None:
        self.name = name
        self.stamp_of: Callable[[str], str] = lambda task: ""

    def get(self, task_id: str, key: str) -> Any:
        if key.endswith(":"):  # one of doit's own records
            return ContentChecker.__name__ if key == "checker:" else None
        try:
            return json.loads(Path(self.stamp_of(task_id)).read_bytes())[key]
        except OSError, ValueError, LookupError, TypeError:
            return None

    def in_(self, task_id: str) -> bool:
        return Path(self.stamp_of(task_id)).is_file()

    def _discard(self, *_: object) -> None:
        """Only the ledger says what has passed."""

    set = remove = remove_all = dump = _discard
