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
    """What its builders say of the work as a whole."""
    is_claim_built: bool = False
    """It tells of something that was built, and not only of tests, or of why nothing was."""
    artifacts: Mapping[str, str] = field(default_factory=dict)
    """The job that last gave each receipt artifact."""

    @property
    def is_blocked(self) -> bool:
        """Whether the last call said that it cannot go on."""
        return any(call.result.blocked for call in self.ended[-1:])

    def cost(self, unknown_call_usd: float) -> float:
        costs = (call.result.cost_usd for call in self.ended)
        return sum(unknown_call_usd if cost is None else cost for cost in costs)

    def after(self, event: Events, before: object) -> Calls:
        if isinstance(event, ev.CallStarted):
            return replace(self, running=event)
        given = dict.fromkeys(event.artifacts, event.job)
        now = replace(self, artifacts={**self.artifacts, **given})
        match event:
            case ev.CallEnded():
                ended = self.ended if event.how == "unstarted" else (*self.ended, event)
                now = replace(now, running=None, ended=ended)
                has_said = event.how == "exited" and is_builder(event.role)
                return now._claiming(event) if has_said else now
            case ev.Submitted():
                return replace(now, submission=event, claim=Result(event.note), is_claim_built=True)
            case ev.Delivered():
                return replace(now, claim=Result(event.summary)) if event.summary else now
        assert_never(event)

    def _claiming(self, call: ev.CallEnded) -> Calls:
        """A build round adds to the claim. A repair leaves it, unless it gives a new one."""
        said, so_far = call.result, self.claim.summary
        builds = call.gate == "build" and not (call.changed_nothing or said.blocked)
        if said.claim:
            whole = said.claim
        elif not (self.is_claim_built and so_far):
            whole = said.summary or so_far
        else:
            whole = f"{so_far}\n{said.summary}" if builds and said.summary not in so_far else so_far
        criteria = {each.number: each for each in (*self.claim.criteria, *said.criteria)}
        is_built = self.is_claim_built or bool(said.claim or (builds and said.summary))
        claim = Result(whole, criteria=tuple(criteria.values()))
        return replace(self, claim=claim, is_claim_built=is_built)
