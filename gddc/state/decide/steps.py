"""What can come next for a node: a stop, a row to record, or an effect for the runtime."""

from gddc.model.base import Frozen
from gddc.model.node import Check
from gddc.model.plan import Gate, Role
from gddc.state.decide.stops import Stop
from gddc.state.ledger.events import Event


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
    """Move the work onto the newest main."""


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


class TryOnBase(AtGate):
    """Find out whether a red check is red without the work too."""

    check: Check
    key: str


class Examine(AtGate):
    """Flag the work, and try its tests without it."""

    key: str


class BuildVariants(AtGate):
    """Its variants must move first. The scheduler takes each like a node."""


class DeployPre(AtGate):
    pass


class Propose(AtGate):
    """Show the receipt in a pull request."""


class AskByIssue(Call):
    """A call that goes out as an issue or a comment."""


class PostIssue(Adopt):
    """Post the text of such a call."""


class CloseTicket(AtGate):
    """Close the issue and the pull request of an agent whose work has landed."""


class Ride(AtGate):
    """It goes on when its train says so."""


class Merge(Ride):
    """It lands when its train says so."""


class SettleMove(AtGate):
    """Find out whether a landing or a revert reached main."""


class Revert(AtGate):
    pass


class Push(AtGate):
    pass


class Release(AtGate):
    pass


Effect = (
    Adopt | Publish | Sync | TakeMain | Inspect | Call | CheckScope | RunCheck | TryOnBase
    | DeployPre | SettleMove | Revert | Push | Release | Propose | CloseTicket | Examine
)  # fmt: skip
Step = Stop | BuildVariants | Ride | Effect
Decision = Step | Record | None
"""What a gate says. None means that it has passed."""
