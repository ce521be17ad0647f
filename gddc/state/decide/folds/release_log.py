"""What a repo's own rows say of its pre environment, and of the release under way."""

from collections.abc import Mapping
from typing import assert_never

from msgspec import field
from msgspec.structs import replace

from gddc.model.base import Frozen
from gddc.state.ledger import events as ev

PRE_STEPS = ("build", "deploy_pre", "tests_pre", "demo")
Events = (
    ev.StepStarted | ev.StepEnded | ev.ReleaseStarted | ev.ReleaseEnded | ev.MainMoving
    | ev.MainMoved
)  # fmt: skip


class ReleaseLog(Frozen):
    length: int = 0
    running: ev.StepStarted | None = None
    release: ev.ReleaseStarted | None = None
    in_pre: ev.StepStarted | None = None
    """The latest step that touched pre."""
    passed: Mapping[str, ev.StepEnded] = field(default_factory=dict)
    failed_observation: ev.StepEnded | None = None

    def after(self, event: Events) -> ReleaseLog:
        now = replace(self, length=self.length + 1)
        match event:
            case ev.StepStarted() if event.name in PRE_STEPS:
                now = now._forget(PRE_STEPS[PRE_STEPS.index(event.name) :])
                return replace(now, running=event, in_pre=event)
            case ev.StepStarted():
                return replace(now, running=event)
            case ev.StepEnded(outcome="passed" | "simulated"):
                return replace(now, running=None, passed={**self.passed, event.name: event})
            case ev.StepEnded(name="observe", outcome="failed"):
                return replace(now, running=None, failed_observation=event)
            case ev.StepEnded():
                return replace(now, running=None)
            case ev.ReleaseStarted() | ev.ReleaseEnded():
                release = event if isinstance(event, ev.ReleaseStarted) else None
                now = now._forget(("promote", "observe", "rollback"))
                return replace(now, release=release, failed_observation=None)
            case ev.MainMoving() | ev.MainMoved():
                return now
        assert_never(event)

    def _forget(self, names: tuple[str, ...]) -> ReleaseLog:
        return replace(self, passed={n: step for n, step in self.passed.items() if n not in names})
