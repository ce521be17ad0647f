"""A node's work, and how it stands to the node's branch and to main."""

from typing import assert_never

from msgspec.structs import replace

from gddc.model.base import Frozen
from gddc.state.decide.folds.attempt import NewAttempt
from gddc.state.ledger import events as ev

Events = (
    NewAttempt | ev.Round | ev.Moved | ev.Stacked | ev.Published | ev.Conflicted | ev.Inspected
    | ev.Submitted | ev.MergedOutside | ev.Reverted | ev.Dequeued | ev.LeftTrain | ev.TriedOnBase
)  # fmt: skip


class Work(Frozen):
    head: ev.Head | None = None
    unpublished: ev.Round | ev.Moved | None = None
    """The row that made `head`, until the branch has been moved there."""
    rounds: int = 0
    round_commit: str = ""
    persons_rounds: tuple[int, ...] = ()
    touched: str = ""
    """The last commit that could have brought scenarios: a person's, or a move."""
    behind: bool = True
    """It must take main before it goes on."""
    conflict: ev.Conflicted | None = None
    inspected: ev.Inspected | None = None
    stacks: tuple[ev.Stacked, ...] = ()

    @property
    def stacked_on(self) -> tuple[tuple[str, str], ...]:
        """The work of its dependencies that its base holds, and main did not."""
        stack = self.stack_under(self.head)
        return stack.on if stack else ()

    @property
    def built_on(self) -> tuple[str, ...]:
        """All the nodes whose work its base holds, and main did not."""
        stack = self.stack_under(self.head)
        return (*dict(stack.on), *stack.others) if stack else ()

    def stack_under(self, head: ev.Head | None) -> ev.Stacked | None:
        return next((s for s in reversed(self.stacks) if head and s.base == head.base), None)

    def after(self, event: Events, before: object) -> Work:
        match event:
            case NewAttempt():
                return replace(self, behind=True, conflict=None)
            case ev.Round(head=head):
                now = replace(self._at(event), rounds=self.rounds + 1, round_commit=head.commit)
                if event.author == "person":
                    return replace(
                        now, touched=head.commit, persons_rounds=(*self.persons_rounds, now.rounds)
                    )
                return now
            case ev.Moved():
                return replace(self._at(event), behind=self.behind and not event.took_main)
            case ev.Stacked():
                return replace(self, stacks=(*self.stacks, event))
            case ev.Published():
                return replace(self, unpublished=None)
            case ev.Conflicted():
                return replace(self, conflict=event, behind=False)
            case ev.Inspected():
                return replace(self, inspected=event)
            case ev.Submitted():
                return replace(self, rounds=self.rounds + 1)
            case ev.MergedOutside():
                return replace(self, rounds=self.rounds + 1, round_commit=event.head.commit)
            case ev.Reverted() | ev.Dequeued() | ev.LeftTrain():
                return replace(self, behind=True)
            case ev.TriedOnBase():
                return replace(self, behind=self.behind or event.verdict == "outdated")
        assert_never(event)

    def _at(self, row: ev.Round | ev.Moved) -> Work:
        touched = row.head.commit if row.took_main else self.touched
        unpublished = row if row.was != row.head.commit else None
        return replace(self, head=row.head, conflict=None, touched=touched, unpublished=unpublished)
