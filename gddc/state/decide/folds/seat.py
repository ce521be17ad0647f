"""How a node stands to its repo's train."""

from typing import assert_never

from msgspec.structs import replace

from gddc.model.base import Frozen
from gddc.state.decide.folds.attempt import NewAttempt
from gddc.state.ledger import events as ev

Events = (
    NewAttempt | ev.Joined | ev.Followed | ev.Cleared | ev.Held | ev.LeftTrain | ev.BothAdded
    | ev.Round | ev.Moved | ev.Answered | ev.Parked | ev.Landed | ev.MergedOutside
)  # fmt: skip


class Seat(Frozen):
    has_place: bool = False
    """It keeps that through a retry, and loses it by a block, a park or a landing."""
    cleared: str | None = None
    """The receipt whose candidate was green. None if the train has never judged it."""
    held: ev.Held | None = None
    left: ev.LeftTrain | None = None
    """Why it left, until it is back."""
    both_added: tuple[str, ...] = ()

    def after(self, event: Events, before: object) -> Seat:
        match event:
            case ev.Joined():
                return replace(self, has_place=True, left=None, held=None)
            case ev.Cleared():
                return replace(self, cleared=event.receipt, held=None)
            case ev.Held():
                return replace(self, held=event)
            case ev.LeftTrain():
                return replace(self, has_place=False, cleared="", held=None, left=event)
            case ev.BothAdded():
                return replace(self, both_added=tuple(sorted({*self.both_added, *event.files})))
            case NewAttempt():  # the node whose check it owed may be gone by now
                return replace(self, held=None, left=self.left and replace(self.left, owed=None))
            case ev.Round() | ev.Moved() | ev.Followed():
                return replace(self, held=None)
            case ev.Answered() if (event.gate, event.answer) != ("human-review", "block"):
                return self
            case ev.Answered() | ev.Parked():
                return replace(self, has_place=False, held=None)
            case ev.Landed() | ev.MergedOutside():
                return replace(self, has_place=False, held=None, left=None)
        assert_never(event)
