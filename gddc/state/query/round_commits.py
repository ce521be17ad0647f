"""The messages of gddc's commits on a node's branch. They say whose work each commit is."""

import re

from gddc.host.repo import Commit
from gddc.model.base import Frozen
from gddc.model.plan import PlannedNode, Role
from gddc.model.text import indented

ROUND = "Gddc-Round"

_ROLES: tuple[Role, ...] = ("builder-test", "builder-build", "builder-spike")
_ROUND = re.compile(rf"[\w-]+: round \d+(?: \(({'|'.join(_ROLES)})\)|, from \S+)$", re.MULTILINE)
_MOVE = re.compile(r"[\w-]+: take \S+$", re.MULTILINE)
_STACK = "the work of its open dependencies"


class RoundCommit(Frozen):
    role: Role
    owner: str
    """Empty if the commit does not say."""
    completes: str


def round_message(node: PlannedNode, number: int, role: Role, completes: str, summary: str) -> str:
    parts = (
        f"{node.slug}: round {number} ({role})",
        indented(summary),
        f"{ROUND}: {completes or '-'} {node.subject}",
    )
    return "\n\n".join(filter(None, parts)) + "\n"


def move_message(node: PlannedNode, main: str) -> str:
    return f"{node.id}: take {main}"


def stack_message(node: PlannedNode) -> str:
    return f"{node.id}: {_STACK}"


def as_round(commit: Commit) -> RoundCommit | None:
    if (found := _ROUND.match(commit.message)) is None:
        return None
    completes, _, owner = "".join(commit.trailers(ROUND)[-1:]).partition(" ")
    role: Role = next((role for role in _ROLES if role == found[1]), "builder-build")
    return RoundCommit(role, owner, completes.strip("-"))


def is_move(commit: Commit) -> bool:
    return len(commit.parents) == 2 and bool(_MOVE.match(commit.message))


def is_stack(commit: Commit) -> bool:
    return commit.message.rstrip().endswith(f": {_STACK}")
