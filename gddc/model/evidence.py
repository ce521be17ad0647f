"""What gddc itself has found out about a node's work, for its Reviewer and its owner."""

from typing import Literal

import msgspec

from gddc.model.base import Frozen
from gddc.model.node import Kind

FlagKind = Literal["judge", "tests", "secret", "large", "leftover"]
Outcome = Literal["fails", "passes", "no-test", "red-base"]

_SAYS: dict[Outcome, str] = {
    "fails": "its tests fail without the work",
    "passes": "its tests pass without the work",
    "no-test": "no proof: no test has changed",
    "red-base": "no proof: the check is red without its tests too",
}


class Flag(Frozen):
    """A reason for a person to look, whatever the rules say."""

    kind: FlagKind
    path: str
    """Empty if it is about the work as a whole."""
    why: str

    @property
    def line(self) -> str:
        return f"{self.path} {self.why}".strip()


class Proof(Frozen):
    """How `[g2]` did on the base with only the test side of the work."""

    outcome: Outcome
    check: str = ""
    output: str = ""
    """The last lines of that check, which is the first red one."""

    @property
    def says(self) -> str:
        if self.check == "setup":
            return "no proof: [worktree] setup fails without the work"
        return _SAYS[self.outcome]


class ProofLine(msgspec.Struct, frozen=True):
    """A proof as receipts and packets have it, with every field."""

    outcome: Outcome
    says: str
    check: str
    output: str
    is_expected: bool

    @classmethod
    def of(cls, proof: Proof | None, kind: Kind) -> ProofLine | None:
        """A Refactor changes no behaviour, so its tests should pass without it."""
        if proof is None:
            return None
        expected = ("passes", "no-test") if kind == "Refactor" else ("fails",)
        return cls(proof.outcome, proof.says, proof.check, proof.output, proof.outcome in expected)
