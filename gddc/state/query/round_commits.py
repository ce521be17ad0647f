"""The messages of gddc's commits on a node's branch. They say whose work each commit is."""

import re

from gddc.host.repo import Commit
from gddc.model.base import Frozen
from gddc.model.plan import PlannedNode, Role
from gddc.model.result import Ask
from gddc.model.text import indented, one_line

ROUND, _ASK, _TESTS = "Gddc-Round", "Gddc-Ask", "Gddc-Tests"

_ROLES: tuple[Role, ...] = ("builder-test", "builder-build", "builder-spike")
_ROUND = re.compile(rf"[\w-]+: round \d+(?: \(({'|'.join(_ROLES)})\)|, from \S+)$", re.MULTILINE)
_MOVE = re.compile(r"[\w-]+: take \S+$", re.MULTILINE)
_STACK = "the work of its open dependencies"


class Leave(Frozen):
    """What a round may change beyond what its role allows."""

    conflicts: tuple[str, ...] = ()
    tests: bool = False
    asks: tuple[Ask, ...] = ()


class RoundCommit(Frozen):
    role: Role
    owner: str
    """Empty if the commit does not say."""
    completes: str
    leave: Leave


def round_message(
    node: PlannedNode, number: int, role: Role, completes: str, summary: str, leave: Leave
) -> str:
    trailers = [f"{ROUND}: {completes or '-'} {node.subject}", *[f"{_TESTS}: open"] * leave.tests]
    trailers += (f"{_ASK}: {one_line(ask.path)} -- {one_line(ask.why)}" for ask in leave.asks)
    parts = (
        f"{node.slug}: round {number} ({role})",
        indented(summary),
        "\n".join(trailers),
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
    asks = tuple(Ask(*map(str.strip, line.partition(" --")[::2])) for line in commit.trailers(_ASK))
    leave = Leave(tests=bool(commit.trailers(_TESTS)), asks=asks)
    return RoundCommit(role, owner, completes.strip("-"), leave)


def is_move(commit: Commit) -> bool:
    return len(commit.parents) == 2 and bool(_MOVE.match(commit.message))


def is_stack(commit: Commit) -> bool:
    return commit.message.rstrip().endswith(f": {_STACK}")
