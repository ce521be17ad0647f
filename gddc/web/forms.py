"""What the desk's page may send."""

from typing import Annotated

from msgspec import Meta

from gddc.model.base import Frozen
from gddc.model.plan import Gate
from gddc.state.ledger import events as ev

Count = Annotated[int, Meta(ge=0)]
ObjectId = Annotated[str, Meta(pattern=r"\A[0-9a-f]{40,64}\Z")]


class Nothing(Frozen):
    pass


class Code(Frozen):
    code: str


class Address(Frozen):
    path: str
    gate: str = ""
    """Which of a node's items is meant."""
    variant: Count = 0
    since: bool = False
    """Only what has changed since the last answer is shown."""
    start: Count = 0


class InDiff(Frozen):
    """A place in the diff between two trees of a node's repo."""

    node: str
    old: ObjectId
    new: ObjectId
    file: Count = 0
    start: Count = 0
    """The first file, row or line that is wanted."""
    old_start: Count = 0
    count: Count = 0


class Artifact(Frozen):
    node: str
    name: str


class Answer(Frozen):
    node: str
    gate: Gate
    answer: ev.Answer
    seen: Annotated[str, Meta(min_length=1)]
    note: str = ""
    variant: Count = 0
    comments: tuple[ev.Comment, ...] = ()


class Park(Frozen):
    node: str
