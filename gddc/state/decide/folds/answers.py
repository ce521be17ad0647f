"""What has passed between a node and its owner: receipts, answers and notes."""

from collections.abc import Mapping
from typing import assert_never

from msgspec import field
from msgspec.structs import replace

from gddc.model.base import Frozen
from gddc.model.plan import Gate
from gddc.state.ledger import events as ev
lazy from gddc.state.decide.history import History

Events = ev.ReceiptIssued | ev.Answered | ev.Noted | ev.LeftMain


class Answers(Frozen):
    receipts: tuple[str, ...] = ()
    given: Mapping[tuple[Gate, str], ev.Answered] = field(default_factory=dict)
    """By the gate, and by what the person saw there."""
    retries: tuple[ev.Answered, ...] = ()
    reviews_taken: tuple[int, ...] = ()
    notes: tuple[ev.Noted, ...] = ()
    questions: tuple[str, ...] = ()
    """What has been asked of its owner since their last answer."""
    reviews: tuple[tuple[ev.Answered, ev.Head | None], ...] = ()
    """Each answer to a receipt, with the work that it was about."""

    @property
    def last_receipt(self) -> str | None:
        return self.receipts[-1] if self.receipts else None

    @property
    def requests(self) -> tuple[str, ...]:
        """What its owner has asked for when sending it back."""
        return tuple(retry.request for retry in self.retries if retry.request)

    def after(self, event: Events, before: History) -> Answers:
        match event:
            case ev.ReceiptIssued():
                return replace(self, receipts=(*self.receipts, event.receipt))
            case ev.Answered():
                given = {**self.given, (event.gate, event.key): event}
                retries = (*self.retries, event) if event.is_retry else self.retries
                taken = (*self.reviews_taken, *event.reviews)
                now = replace(self, given=given, retries=retries, reviews_taken=taken)
                if event.gate != "human-review":
                    return now
                return replace(
                    now, questions=(), reviews=(*self.reviews, (event, before.work.head))
                )
            case ev.Noted():
                asked = (event.text,) * (event.topic == "needs" and event.by != "gddc")
                notes, questions = (*self.notes, event), (*self.questions, *asked)
                return replace(self, notes=_once(notes), questions=_once(questions))
            case ev.LeftMain():  # a person has had second thoughts, so it needs a new answer
                void = ("human-review", "accept")
                kept = {key: a for key, a in self.given.items() if (a.gate, a.answer) != void}
                return replace(self, given=kept)
        assert_never(event)


def _once[T](items: tuple[T, ...]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(items))
