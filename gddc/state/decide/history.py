"""What a node's rows add up to, as one small fold for each concern."""

from collections import defaultdict
from collections.abc import Iterable
from functools import reduce
from typing import Any, get_args

from msgspec.structs import replace

from gddc.model.base import Frozen
from gddc.state.decide.folds.answers import Answers
from gddc.state.decide.folds.attempt import Attempt, NewAttempt
from gddc.state.decide.folds.calls import Calls
from gddc.state.decide.folds.checks import Checks
from gddc.state.decide.folds.findings import Findings
from gddc.state.decide.folds.landings import Landings, Releases
from gddc.state.decide.folds.seat import Seat
from gddc.state.decide.folds.work import Work
from gddc.state.decide.github.folds import IssueJob, Proposal
from gddc.state.ledger import events as ev


class History(Frozen):
    length: int = 0
    opened: ev.Opened = ev.Opened("", "")
    """The contract that it was last opened with, and the branch that it was first given."""
    waited: ev.Waited | None = None
    """Why its last step could not be taken, if nothing has happened since."""
    attempt: Attempt = Attempt()
    work: Work = Work()
    calls: Calls = Calls()
    checks: Checks = Checks()
    findings: Findings = Findings()
    answers: Answers = Answers()
    seat: Seat = Seat()
    main: Landings = Landings()
    release: Releases = Releases()
    proposal: Proposal = Proposal()
    issue: IssueJob = IssueJob()

    @classmethod
    def of(cls, events: Iterable[ev.Event]) -> History:
        return reduce(cls.after, events, _EMPTY)

    def after(self, event: ev.Event) -> History:
        if type(event) not in _FOLDS_BY_EVENT:
            raise ValueError(f"no fold of a node's history takes {type(event).__name__}")
        changed: dict[str, Any] = {"length": self.length + 1}
        for each in (NewAttempt(), event) if self._starts_an_attempt(event) else (event,):
            for name in _FOLDS_BY_EVENT[type(each)]:
                changed[name] = changed.get(name, getattr(self, name)).after(each, self)
        if isinstance(event, ev.Opened):
            first = self.opened if self.opened.contract else event
            changed["opened"] = replace(first, contract=event.contract, wording=event.wording)
        if not isinstance(event, ev.Noted | ev.Stamped | ev.BothAdded):
            changed["waited"] = event if isinstance(event, ev.Waited) else None
        return replace(self, **changed)

    def _starts_an_attempt(self, event: ev.Event) -> bool:
        if isinstance(event, ev.Answered):
            return event.is_retry
        is_edit = isinstance(event, ev.Opened) and bool(self.opened.contract)
        return is_edit or isinstance(event, _FRESH_STARTS)


def _folds_by_event() -> dict[type, list[str]]:
    folds: dict[type, list[str]] = defaultdict(list)
    for name in History.__struct_fields__:
        if after := getattr(getattr(_EMPTY, name), "after", None):
            for kind in get_args(after.__annotations__["event"]):
                folds[kind].append(name)
    return {kind: [] for kind in (ev.Waited, ev.Closed, ev.Stamped)} | folds


_FRESH_STARTS = (ev.Relaunched, ev.Submitted, ev.MergedOutside, ev.LeftMain)
_EMPTY = History()
_FOLDS_BY_EVENT = _folds_by_event()
