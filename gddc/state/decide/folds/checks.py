"""The results of a node's checks. A pass holds for its tree, a red one until the next try."""

from collections.abc import Mapping
from typing import assert_never

from msgspec import field

from gddc.model.base import Frozen
from gddc.state.decide.folds.attempt import NewAttempt
from gddc.state.ledger import events as ev

Events = ev.Checked | NewAttempt | ev.Round | ev.Moved


class Checks(Frozen):
    results: Mapping[str, ev.Checked] = field(default_factory=dict)
    count: int = 0
    last_red: ev.Checked | None = None

    def after(self, event: Events, before: object) -> "Checks":
        match event:
            case ev.Checked():
                last_red = self.last_red if event.ok else event
                return Checks({**self.results, event.key: event}, self.count + 1, last_red)
            case NewAttempt() | ev.Round() | ev.Moved():
                passed = {key: result for key, result in self.results.items() if result.ok}
                last_red = None if isinstance(event, NewAttempt) else self.last_red
                return Checks(passed, self.count, last_red)
        assert_never(event)
