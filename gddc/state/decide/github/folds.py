"""The folds of what happens on GitHub: gddc's own pull request, and an agent's issue."""

from typing import assert_never

from msgspec.structs import replace

from gddc.model.base import Frozen
from gddc.state.decide.folds.attempt import NewAttempt
from gddc.state.ledger import events as ev

ProposalEvents = (
    ev.Proposing | ev.Proposed | ev.CheckedOnGitHub | ev.Enqueuing | ev.Dequeued | ev.ProposalEnded
    | ev.Landed | ev.Reverted | ev.LeftMain | ev.Round | NewAttempt
)  # fmt: skip
IssueEvents = ev.Asked | ev.Delivered | ev.MergedOutside | ev.TicketClosed | ev.Answered


class Proposal(Frozen):
    """The commit that gddc has offered in a pull request."""

    intent: ev.Proposing | None = None
    pull: ev.Proposed | None = None
    earlier_push: str = ""
    """The head that the pull request had before this one."""
    is_repeat: bool = False
    """The same receipt's work has been pushed once more, on a newer main."""
    enqueuing: ev.Enqueuing | None = None
    red: ev.CheckedOnGitHub | None = None
    """It stands until the next round, through a move onto main."""

    @property
    def offered(self) -> tuple[ev.Proposed, ev.Proposing]:
        assert self.pull and self.intent, "only a node with a pull request out is asked for it"
        return self.pull, self.intent

    @property
    def queued(self) -> ev.Enqueuing | None:
        """Set while it may be in GitHub's merge queue. A push takes it out."""
        entry = self.enqueuing
        return entry if entry and self.pull and self.pull.commit == entry.commit else None

    def shows(self, receipt: str) -> bool:
        """Whether an open pull request has the work of this receipt."""
        intent, pull = self.intent, self.pull
        return bool(intent and pull and (intent.receipt, intent.commit) == (receipt, pull.commit))

    def after(self, event: ProposalEvents, before: object) -> Proposal:
        match event:
            case ev.Proposing():
                is_repeat = bool(self.intent and self.intent.receipt == event.receipt)
                return replace(self, intent=event, is_repeat=is_repeat)
            case ev.Proposed():
                return replace(self, pull=event, earlier_push=self.pull.commit if self.pull else "")
            case ev.CheckedOnGitHub():
                return replace(self, red=event if event.names else None)
            case ev.Enqueuing():
                return replace(self, enqueuing=event)
            case ev.Dequeued():
                return replace(self, enqueuing=None)
            case ev.ProposalEnded():
                return replace(self, intent=None, pull=None, enqueuing=None)
            case ev.Landed():
                return replace(self, intent=None, pull=None, red=None)
            case ev.Reverted() | ev.LeftMain():
                return replace(self, intent=None, pull=None)
            case ev.Round() | NewAttempt():
                return replace(self, red=None)
        assert_never(event)


class IssueJob(Frozen):
    """The work that is out with an agent that takes issues."""

    ticket: ev.Asked | None = None
    delivery: ev.Delivered | None = None
    merged_outside: ev.MergedOutside | None = None

    def after(self, event: IssueEvents, before: object) -> IssueJob:
        match event:
            case ev.Asked():
                return replace(self, ticket=event)
            case ev.Delivered():
                return replace(self, delivery=event if event.number else None)
            case ev.MergedOutside():
                return replace(self, merged_outside=event)
            case ev.TicketClosed():
                return replace(self, ticket=None, delivery=None)
            case ev.Answered():  # a retry starts anew, from a main that has the merged work
                return IssueJob() if event.is_retry and self.merged_outside else self
        assert_never(event)
