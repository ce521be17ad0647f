"""What test mode wrote, and what gddc has found out about the work since."""

from collections.abc import Mapping
from typing import assert_never

from msgspec import field
from msgspec.structs import replace

from gddc.model.base import Frozen
from gddc.model.evidence import Flag, Proof
from gddc.state.ledger import events as ev
lazy from gddc.state.decide.history import History

Events = ev.Round | ev.Examined | ev.TriedTests


class Findings(Frozen):
    test_rounds: tuple[tuple[ev.Head, ev.Head], ...] = ()
    """The work before and after each round in test mode."""
    examined: ev.Examined | None = None
    """It is about the last round, or else None."""
    flags: tuple[Flag, ...] = ()
    """They stand until the work is examined again."""
    trials: Mapping[str, Proof] = field(default_factory=dict)

    @property
    def proof(self) -> Proof | None:
        return self.examined.proof if self.examined else None

    def after(self, event: Events, before: History) -> Findings:
        match event:
            case ev.Round(author="builder-test") if start := before.work.head:
                rounds = (*self.test_rounds, (start, event.head))
                return replace(self, test_rounds=rounds, examined=None)
            case ev.Round():
                return replace(self, examined=None)
            case ev.Examined():
                return replace(self, examined=event, flags=event.flags)
            case ev.TriedTests():
                return replace(self, trials={**self.trials, event.key: event.proof})
        assert_never(event)
