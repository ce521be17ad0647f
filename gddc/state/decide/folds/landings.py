"""How far a node's work has got beyond its branch: onto main, into pre, and into production."""

from typing import assert_never

from msgspec.structs import replace

from gddc.model.base import Frozen
from gddc.state.ledger import events as ev
lazy from gddc.state.decide.history import History

MainEvents = (
    ev.Landing | ev.Reverting | ev.Landed | ev.Reverted | ev.Abandoned | ev.LeftMain | ev.Pushed
    | ev.Released | ev.Round | ev.Moved | ev.Answered
)  # fmt: skip
ReleaseEvents = (
    ev.InPre | ev.LeftPre | ev.Released | ev.RolledBack | ev.Reverted | ev.LeftMain | ev.Opened
    | ev.Submitted | ev.Answered
)  # fmt: skip


class Landings(Frozen):
    moving: ev.Landing | ev.Reverting | None = None
    """A move of main that was begun, and has no result yet."""
    abandoned: ev.Landing | None = None
    """The last landing that was given up. A push that seemed to fail may yet have arrived."""
    landings: tuple[ev.Landing, ...] = ()
    lost: tuple[ev.Landing, ...] = ()
    """Landings that have left main, until their work is back on the branch."""
    has_landed: bool = False
    """The ledger knows of a landing, whether or not main still has it."""
    landed_work: str = ""
    """The branch's commit that last landed. Only what follows it is new to main."""
    final: bool = False
    """It is on main to stay: nothing that is edited or committed now reopens it."""
    revert: str = ""
    """The commit that took its work off main, until the work is back on the branch's base."""
    unpushed: bool = False

    @property
    def landed_round(self) -> int | None:
        return self.landings[-1].round if self.landings else None

    def after(self, event: MainEvents, before: History) -> Landings:
        match event:
            case ev.Landing() | ev.Reverting():
                return replace(self, moving=event)
            case ev.Landed():
                if not isinstance(made := self.moving, ev.Landing):
                    return self
                on_main = Landings(landings=(*self.landings, made), has_landed=True, unpushed=True)
                return replace(on_main, landed_work=made.head.commit, final=made.final)
            case ev.Reverted(commit=revert):
                off = replace(self, moving=None, landings=(), final=False, unpushed=True)
                return replace(off, revert=revert, landed_work=self.landed_work if revert else "")
            case ev.Abandoned():
                given_up = self.moving if isinstance(self.moving, ev.Landing) else self.abandoned
                return replace(self, moving=None, abandoned=given_up)
            case ev.LeftMain():
                off = replace(self, landings=(), final=False, unpushed=False, has_landed=True)
                return replace(off, lost=self.landings, revert=event.revert)
            case ev.Pushed():
                return replace(self, unpushed=False)
            case ev.Released():
                return replace(self, unpushed=self.unpushed or bool(event.version))
            case ev.Round(took_main=True) | ev.Moved(took_main=True):
                return replace(self, landed_work="", revert="", lost=())
            case ev.Answered() if event.is_retry and before.issue.merged_outside:
                head = before.work.head  # main has that work already
                return replace(self, final=False, landed_work=head.commit if head else "")
            case ev.Answered(gate="human-review"):
                has_landed = self.landed_round == before.work.rounds
                return replace(self, final=has_landed and event.answer == "accept")
            case ev.Round() | ev.Moved() | ev.Answered():
                return self
        assert_never(event)


class Releases(Frozen):
    pre: ev.InPre | None = None
    released: ev.Released | None = None
    rolled_back: ev.RolledBack | None = None

    def after(self, event: ReleaseEvents, before: object) -> Releases:
        match event:
            case ev.InPre():
                return replace(self, pre=event)
            case ev.LeftPre() | ev.Reverted():
                return replace(self, pre=None)
            case ev.Released():
                return replace(self, released=event)
            case ev.LeftMain():
                return replace(self, pre=None, released=None)
            case ev.RolledBack():
                return replace(self, rolled_back=event)
            case ev.Answered() if not event.is_retry:
                return self
            case ev.Opened() | ev.Submitted() | ev.Answered():
                return replace(self, rolled_back=None)
        assert_never(event)
