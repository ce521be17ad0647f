"""The results of a node's checks. A pass holds for its tree, a red one until the next try."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, assert_never

from msgspec import field
from msgspec.structs import replace

from gddc.model.base import Frozen
from gddc.state.decide.folds.attempt import NewAttempt
from gddc.state.ledger import events as ev

if TYPE_CHECKING:
    from gddc.state.decide.history import History

Events = ev.Checked | NewAttempt | ev.Round | ev.Moved | ev.Relaunched


class Checks(Frozen):
    results: Mapping[str, ev.Checked] = field(default_factory=dict)
    count: int = 0
    last_red: ev.Checked | None = None
    harmless: tuple[ev.Hindrance, ...] = ()
    """What the sandbox withholds, and a pass or a person has shown to be no cause of a failure."""

    def after(self, event: Events, before: "History") -> "Checks":
        match event:
            case ev.Checked():
                now = replace(
                    self, results={**self.results, event.key: event}, count=self.count + 1
                )
                return now._excuse(event.hindrances) if event.ok else replace(now, last_red=event)
            case NewAttempt() | ev.Round() | ev.Moved():
                passed = {key: result for key, result in self.results.items() if result.ok}
                last_red = None if isinstance(event, NewAttempt) else self.last_red
                return replace(self, results=passed, last_red=last_red)
            case ev.Relaunched():
                return self._excuse(before.waited.hindrances if before.waited else ())
        assert_never(event)

    def _excuse(self, more: tuple[ev.Hindrance, ...]) -> "Checks":
        return replace(self, harmless=tuple(dict.fromkeys(self.harmless + more))) if more else self
