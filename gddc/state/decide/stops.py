"""Why a node does not move now, and what a person can do about it."""

from typing import Literal

from gddc.model.base import Frozen
from gddc.model.plan import Gate
from gddc.model.text import some
from gddc.state.ledger.events import Held, Waited

State = Literal[
    "pending", "ready", "building", "waiting", "parked", "rejected", "rolled-back", "closed",
    "deferred",
]  # fmt: skip
Cause = Literal[
    "dependencies", "next-run", "running", "approval", "receipt", "persons-work", "its-turn",
    "not-ready", "error", "parked", "blocked", "failed-release", "left-main", "closed", "deferred",
]  # fmt: skip
_STATES: dict[Cause, State] = {
    "dependencies": "pending",
    "next-run": "ready",
    "running": "building",
    "parked": "parked",
    "blocked": "rejected",
    "failed-release": "rolled-back",
    "left-main": "rolled-back",
    "closed": "closed",
    "deferred": "deferred",
}


class Remedy(Frozen):
    """The command that moves a node on."""

    verb: Literal["doit", "launch", "submit", "review", "gate"]
    node: str = ""
    word: str = ""
    """The answer of a `review`, or what a `gate` approves."""
    variant: int = 0
    receipt: str = ""
    note: str = ""

    @property
    def options(self) -> str:
        note = self.note and f'"{self.note}"'
        given = {"variant": self.variant, "receipt": self.receipt, "note": note}
        return "".join(f" --{name} {value}" for name, value in given.items() if value)

    def __str__(self) -> str:
        words = (self.word, "accept", self.node) if self.verb == "gate" else (self.node, self.word)
        line = " ".join(filter(None, ("gddc", self.verb, *words))) + self.options
        return "doit" if self.verb == "doit" else line


class Stop(Frozen):
    cause: Cause
    gate: Gate | None = None
    reason: str = ""
    remedy: Remedy | None = None
    url: str = ""
    """Where else its receipt can be answered."""
    short_of: Gate | None = None
    """The gate that it has not passed, if it has a receipt even so."""
    needs_a_look: bool = False
    """Its receipt has asks or flags, so it is never listed as one among many."""
    questions: tuple[str, ...] = ()
    """What its agents have asked, and its owner has not answered."""

    @property
    def state(self) -> State:
        return _STATES.get(self.cause, "waiting")

    @property
    def command(self) -> str:
        return str(self.remedy or "")

    @property
    def awaits_answer(self) -> bool:
        return self.cause == "receipt"

    @property
    def is_failure(self) -> bool:
        """Whether a command that ends here exits with 1. A pause for a person does not."""
        return self.cause in ("not-ready", "error", "parked", "failed-release", "left-main")


CLOSED = Stop("closed")
RUN_AGAIN = Remedy("doit")


def waits_for(dependencies: tuple[str, ...], gate: Gate | None = None) -> Stop:
    return Stop("dependencies", gate, f"waits for {some(dependencies)}")


def not_ready(missing: str) -> Stop:
    return Stop("not-ready", "g0", missing, RUN_AGAIN)


def held_in_the_train(held: Held, gate: Gate | None) -> Stop:
    remedy = Remedy("review", held.needs[0]) if held.needs else RUN_AGAIN
    return Stop("its-turn", gate, held.reason, remedy)


def after_waiting(waited: Waited) -> Stop:
    return Stop("error" if waited.failed else "its-turn", waited.gate, waited.reason, RUN_AGAIN)
