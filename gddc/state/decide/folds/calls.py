"""A node's agent calls, and what its builders have handed in besides commits."""

from collections.abc import Mapping
from typing import assert_never

from msgspec import field
from msgspec.structs import replace

from gddc.model.base import Frozen
from gddc.model.plan import is_builder
from gddc.model.result import Result
from gddc.state.ledger import events as ev

Events = ev.CallStarted | ev.CallEnded | ev.Submitted | ev.Delivered


class Calls(Frozen):
    running: ev.CallStarted | None = None
    ended: tuple[ev.CallEnded, ...] = ()
    submission: ev.Submitted | None = None
    claim: Result = Result()
    """What its builder last said of the work."""
    artifacts: Mapping[str, str] = field(default_factory=dict)
    """The job that last gave each receipt artifact."""

    @property
    def is_blocked(self) -> bool:
        """Whether the last call said that it cannot go on."""
        return any(call.result.blocked for call in self.ended[-1:])

    def cost(self, unknown_call_usd: float) -> float:
        costs = (call.result.cost_usd for call in self.ended)
        return sum(unknown_call_usd if cost is None else cost for cost in costs)

    def after(self, event: Events, before: object) -> "Calls":
        if isinstance(event, ev.CallStarted):
            return replace(self, running=event)
        given = dict.fromkeys(event.artifacts, event.job)
        now = replace(self, artifacts={**self.artifacts, **given})
        match event:
            case ev.CallEnded(result=result):
                is_claim = event.how == "exited" and is_builder(event.role) and result.summary
                ended = self.ended if event.how == "unstarted" else (*self.ended, event)
                claim = result if is_claim else self.claim
                return replace(now, running=None, ended=ended, claim=claim)
            case ev.Submitted():
                return replace(now, submission=event, claim=Result(event.note))
            case ev.Delivered():
                return replace(now, claim=Result(event.summary)) if event.summary else now
        assert_never(event)
