"""What an agent says of its own call."""

from typing import Literal

from gddc.model.base import Frozen

NextRole = Literal["build", "test", "human"]


class Tokens(Frozen):
    input: int = 0
    cached: int = 0
    output: int = 0


class Judgement(Frozen):
    number: int
    """Which criterion, counting from 1."""
    met: bool
    evidence: str


class Ask(Frozen):
    """A Builder's request to change a file that its scope or its role forbids."""

    path: str
    why: str = ""


class Result(Frozen):
    summary: str = ""
    verdict: Literal["ok", "ko"] | None = None
    criteria: tuple[Judgement, ...] = ()
    findings: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    decided: tuple[str, ...] = ()
    next: NextRole | None = None
    cost_usd: float | None = None
    tokens: Tokens | None = None
    problem: str = ""
    """Why the agent's result could not be read, if it could not."""
    blocked: str = ""
    """Why a Builder cannot go on."""
    asks: tuple[Ask, ...] = ()
    claim: str = ""
    """What the whole work now does, where `summary` tells only of one round."""

    @property
    def words(self) -> str:
        """What it has to tell its owner."""
        return "\n".join(filter(None, (self.blocked, self.summary, *self.needs)))
