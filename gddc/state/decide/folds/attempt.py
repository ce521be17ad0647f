"""A node's current attempt: the rounds that it still needs, its tries, and what holds it."""

from typing import assert_never

from msgspec.structs import replace

from gddc.model.base import Frozen
from gddc.state.ledger import events as ev
lazy from gddc.state.decide.history import History


class NewAttempt(Frozen):
    """Goes through the folds just before a row that gives the node fresh tries, such as a retry."""


Events = (
    NewAttempt | ev.Opened | ev.CallEnded | ev.Round | ev.Submitted | ev.Answered | ev.Parked
    | ev.Landed | ev.Released | ev.RolledBack | ev.Conflicted | ev.LeftTrain
    | ev.Moved | ev.Relaunched | ev.Joined
)  # fmt: skip


class Attempt(Frozen):
    number: int = 0
    spent: tuple[str, ...] = ()
    """One entry for each try, named after the gate or the kind of trouble that it went on."""
    tested_for: str = ""
    built_for: str = ""
    """The contract for which a Builder has finished its round in that mode."""
    owes_round: bool = False
    parked: ev.Parked | None = None
    timed_out: ev.CallEnded | None = None
    review: ev.CallEnded | None = None
    replan: ev.CallEnded | None = None
    is_launched: bool = False
    """A person began it, and so vouches that a Builder can mend what is red."""
    gave_up: ev.CallEnded | None = None
    """The repair round that changed nothing, until something else has changed."""
    built_nothing: ev.CallEnded | None = None
    """The same for the build round, until the work has passed or has changed."""

    def tries(self, on: str) -> int:
        return self.spent.count(on)

    def has_built(self, contract: str) -> bool:
        return self.built_for == contract and not self.owes_round

    def after(self, event: Events, before: History) -> Attempt:
        match event:
            case NewAttempt():
                review = self.review if self.review and self.review.approved else None
                built = (self.tested_for, self.built_for, self.owes_round)
                return Attempt(self.number + 1, (), *built, review=review)
            case ev.Relaunched():
                return replace(self, is_launched=event.is_by_a_person)
            case ev.Joined():
                return replace(self, built_nothing=None)
            case ev.Moved():
                return replace(self, gave_up=None)
            case ev.Round(author="person"):
                return replace(self, gave_up=None, built_nothing=None)
            case ev.Opened():
                return self._opened(event, before)
            case ev.CallEnded():
                return self._called(event, before)
            case ev.Round() if not event.completes:
                return self
            case ev.Round(author="builder-test"):
                return replace(self, tested_for=event.completes)
            case ev.Round():
                return replace(self, built_for=event.completes, owes_round=False)
            case ev.Submitted(contract=contract):
                return replace(self, tested_for=contract, built_for=contract, owes_round=False)
            case ev.Answered():
                is_review = event.gate == "human-review"
                return replace(self, owes_round=event.is_retry) if is_review else self
            case ev.Conflicted():
                return replace(self._refund("this-conflict"), gave_up=None)
            case ev.LeftTrain():
                return replace(self._spend(f"left-at-{event.gate}"), gave_up=None)
            case ev.Parked():
                return replace(self, parked=event)
            case ev.Landed() | ev.Released() | ev.RolledBack():
                return replace(self, parked=None)
        assert_never(event)

    def _opened(self, event: ev.Opened, before: History) -> Attempt:
        parked, old = before.attempt.parked, before.opened
        held = replace(self, parked=parked) if parked and parked.only_by_person else self
        has_asked = before.work.head and before.work.head.asks
        if not (parked or has_asked) or event.wording != old.wording:
            return held
        # Only its scope or edges were mended, so the checks say whether more work is needed.
        tested, built = (
            event.contract if done == old.contract else ""
            for done in (self.tested_for, self.built_for)
        )
        return replace(held, tested_for=tested, built_for=built)

    def _called(self, call: ev.CallEnded, before: History) -> Attempt:
        if call.how == "timeout":
            return replace(self, timed_out=call)
        if call.how == "unavailable" and call.result.cost_usd != 0:
            return self._spend("paid-outage")
        if call.how != "exited":
            return self
        now = self._refund("paid-outage")  # only those in a row count
        if call.role == "reviewer":
            is_clear = call.approved or call.result.verdict == "ko"
            return replace(now if is_clear else now._spend("no-verdict"), review=call)
        if call.role == "orchestrator":
            if call.result.next == "test":
                now = replace(now._refund("tests"), tested_for="", owes_round=True)
            return replace(now._spend("replan"), replan=call)
        idle = call if call.changed_nothing else None
        if call.mends:
            now = replace(now._spend("repair"), gave_up=idle, built_nothing=None)
        elif call.gate == "build":
            now = replace(now, gave_up=None, built_nothing=idle)
        is_late = call.gate in ("human-review", "merge") and not before.work.conflict
        if is_late and before.proposal.red:
            return now._spend("hosted-checks")
        now = now._spend("this-conflict") if before.work.conflict else now
        return now._spend("g2" if call.gate == "build" else call.gate)

    def _spend(self, on: str) -> Attempt:
        return replace(self, spent=(*self.spent, on))

    def _refund(self, on: str) -> Attempt:
        return replace(self, spent=tuple(each for each in self.spent if each != on))
