"""What a train can ask of the runtime."""

from gddc.model.base import Frozen
from gddc.state.decide.train.assembly import Candidate
from gddc.state.decide.train.riders import Listed
from gddc.state.ledger import events as ev


class Write(Frozen):
    """A row for a node."""

    key: str
    row: ev.Event


class Verify(Frozen, gc=True):
    """Runs these checks on a candidate, as jobs of the node `key`, up to the first red one."""

    key: str
    candidate: Candidate
    checks: Listed

    @classmethod
    def of(cls, candidate: Candidate) -> Verify:
        return cls(candidate.key, candidate, candidate.rider.checks)


class Land(Frozen):
    key: str
    under: str
    """The tree that main must still have."""


class Unstack(Frozen):
    """Moves a node's work onto main, so that its pull request carries no other."""

    key: str


Task = Verify | Land | Unstack
Order = Write | Task
