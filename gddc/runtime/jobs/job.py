"""A job as a value: all that a runner needs to make an agent's call, or to run some checks."""

from gddc.executors.local import Ending
from gddc.executors.packet import Packet
from gddc.host.checkout import Snapshot
from gddc.host.jobs import Exit
from gddc.host.sandbox.policy import Fence
from gddc.model.base import Frozen
from gddc.model.node import Check
from gddc.model.plan import Gate, PlannedNode
from gddc.model.rules import Executor, Limits, Worktree
from gddc.state.ledger.events import CallStarted, Head, Hindrance


class Terms(Frozen):
    """What all the jobs of a node have in common."""

    node: PlannedNode
    fence: Fence
    worktree: Worktree
    limits: Limits
    hidden: str
    """The folder of hidden examples, if the repo has some."""
    main_names: tuple[str, ...]
    passed_variables: tuple[str, ...]


class CallOrder(Frozen):
    started: CallStarted
    packet: Packet
    executor: Executor
    main: str
    """The commit whose instructions a reader gets."""
    artifacts: dict[str, str]
    """The file of each receipt artifact so far."""
    needs_setup: bool = False
    """No work can have broken `setup` yet, so the call is not made if that fails."""


class CheckOrder(Frozen):
    gate: Gate
    check: Check
    key: str
    is_secret: bool = False
    """It runs with the hidden examples."""
    folder: str = ""


class Job(Frozen):
    terms: Terms
    head: Head
    call: CallOrder | None = None
    checks: tuple[CheckOrder, ...] = ()
    stops_at_red: bool = True


class FenceLog(Frozen):
    """How the sandbox bore on a job."""

    hindrances: tuple[Hindrance, ...] = ()
    shared_network: bool = False


class CallOutcome(Frozen):
    ending: Ending
    work: Snapshot | None = None
    """What a Builder left."""
    trespass: str = ""
    """What a reader changed."""
    fence: FenceLog = FenceLog()


class CheckOutcome(Frozen):
    order: CheckOrder
    exit: Exit
    folder: str
    """The check's own, or that of `setup` if that failed first."""
    fence: FenceLog = FenceLog()
