"""What can come next for a node: a stop, a row to record, or work for the runtime."""

from typing import Literal

from gddc.model.base import Frozen
from gddc.model.node import Check
from gddc.model.plan import Gate, Role
from gddc.model.text import some
from gddc.state.ledger.events import Event, Waited

State = Literal[
    "pending", "ready", "building", "waiting", "parked", "rejected", "rolled-back", "closed",
    "deferred",
]  # fmt: skip


class Stop(Frozen):
    state: State
    gate: Gate | None = None
    reason: str = ""
    command: str = ""
    """What a person types to move it on."""
    receipt: str = ""
    """The receipt that waits for an answer."""
    url: str = ""
    """The pull request that shows it."""
    after_error: bool = False

    @property
    def awaits_answer(self) -> bool:
        return bool(self.receipt)

    @property
    def is_failure(self) -> bool:
        """Whether a command that ends here exits with 1. A pause for a person does not."""
        cannot_start = self.state == "waiting" and self.gate in ("g0", None)
        return self.state in ("parked", "rolled-back") or cannot_start or self.after_error


class Record(Frozen):
    """A consequence of what the ledger already says, such as a receipt or a park."""

    event: Event


class Evidence(Frozen):
    """Why a round is needed, as the Builder may see it."""

    gate: Gate
    name: str
    command: str = ""
    output: str = ""


class AtGate(Frozen):
    gate: Gate


class Adopt(AtGate):
    """Settle a call that has no result."""


class Publish(AtGate):
    """Move the branch to the recorded head."""


class Sync(AtGate):
    """Take in what a person did to the branch, or a new changelog line."""


class TakeMain(AtGate):
    pass


class Inspect(AtGate):
    """List the branch's scenarios."""

    key: str


class Call(AtGate):
    role: Role
    evidence: Evidence | None = None


class CheckScope(AtGate):
    key: str


class RunCheck(AtGate):
    check: Check
    key: str


class BuildVariants(AtGate):
    pass


class DeployPre(AtGate):
    pass


class Propose(AtGate):
    """Show the receipt in a pull request."""


class CloseTicket(AtGate):
    pass


class Merge(AtGate):
    pass


class SettleMove(AtGate):
    """Find out whether a landing or a revert reached main."""


class Revert(AtGate):
    pass


class Push(AtGate):
    pass


class Release(AtGate):
    pass


Work = (
    Adopt | Publish | Sync | TakeMain | Inspect | Call | CheckScope | RunCheck | BuildVariants
    | DeployPre | Merge | SettleMove | Revert | Push | Release | Propose | CloseTicket
)  # fmt: skip
Step = Stop | Work
Decision = Step | Record | None
"""What a gate says. None means that it has passed."""

CLOSED = Stop("closed")


def waits_for(dependencies: tuple[str, ...], gate: Gate | None = None) -> Stop:
    return Stop("pending", gate, f"waits for {some(dependencies)}")


def wait(gate: Gate, reason: str, command: str = "") -> Stop:
    return Stop("waiting", gate, reason, command)


def after_waiting(waited: Waited) -> Stop:
    return Stop("waiting", waited.gate, waited.reason, "doit", after_error=waited.failed)
