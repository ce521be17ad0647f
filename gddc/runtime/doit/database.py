"""doit's database, as a read-only view of the ledger.

doit imports this module on every run in the environment, so it imports nothing heavy.
"""

from collections.abc import Callable, Mapping
from hashlib import blake2b
from pathlib import Path
from typing import Any

from doit.dependency import FileChangedChecker

FOR_GOOD = "closed"
"""The recorded state of every input of a closed node. No edit changes it."""


def file_digest(path: str) -> str:
    """Empty if the file is gone, as after a compile that dropped its node."""
    try:
        return blake2b(Path(path).read_bytes(), digest_size=16).hexdigest()
    except FileNotFoundError:
        return ""


class ContentChecker(FileChangedChecker):  # type: ignore[misc]
    def check_modified(self, file_path: str, file_stat: object, state: str) -> bool:
        return state != FOR_GOOD and state != file_digest(file_path)

    def get_state(self, dep: str, current_state: object) -> None:
        """The task's action has recorded the digests already."""


class LedgerView:
    desc = "the ledger of gddc (read-only)"

    def __init__(self, name: str, codec: object, module_name: str | None = None) -> None:
        self.name = name
        self.inputs_of: Callable[[str], Mapping[str, str] | None] = lambda task: None
        """Set by the tasks: the digest of each `file_dep` when a task last passed."""

    def get(self, task_id: str, key: str) -> Any:
        inputs = None if key in ("ignore:", "_values_:", "result:") else self.inputs_of(task_id)
        if inputs is None:
            return None
        return {"checker:": ContentChecker.__name__, "deps:": list(inputs)}.get(
            key, inputs.get(key)
        )

    def in_(self, task_id: str) -> bool:
        return self.inputs_of(task_id) is not None

    def _discard(self, *_: object) -> None:
        """Only a gate writes the ledger."""

    set = remove = remove_all = dump = _discard
