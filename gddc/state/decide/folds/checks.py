"""The results of a node's checks. A pass holds for its tree, a red one until the next try."""

from collections.abc import Mapping
from typing import assert_never

from msgspec import field
from msgspec.structs import replace

from gddc.model.base import Frozen
from gddc.state.decide.folds.attempt import NewAttempt
from gddc.state.ledger import events as ev
lazy from gddc.state.decide.history import History

Events = (
    ev.Checked | NewAttempt | ev.Round | ev.Moved | ev.Relaunched | ev.CallEnded | ev.TriedOnBase
)  # fmt: skip


class Checks(Frozen):
    results: Mapping[str, ev.Checked] = field(default_factory=dict)
    """A command that is red has no result until it has been red twice."""
    reds: tuple[str, ...] = ()
    """The key of each red run since the last try."""
    on_base: Mapping[str, ev.TriedOnBase] = field(default_factory=dict)
    """For each red result, how the same check did without the work."""
    recovered: tuple[str, ...] = ()
    """The keys whose red results were put down to a trouble that had passed."""
    flakes: tuple[str, ...] = ()
    count: int = 0
    last_red: ev.Checked | None = None
    harmless: tuple[ev.Hindrance, ...] = ()
    """What the sandbox withholds, and a pass or a person has shown to be no cause of a failure."""

    def after(self, event: Events, before: History) -> Checks:
        match event:
            case ev.Checked():
                return self._checked(event)
            case NewAttempt():
                return replace(self._without_reds(), last_red=None)
            case ev.TriedOnBase(verdict="recovered"):
                return replace(self._without_reds(), recovered=(*self.recovered, event.key))
            case ev.Round() | ev.Moved() | ev.TriedOnBase(verdict="outdated"):
                return self._without_reds()
            case ev.TriedOnBase():
                return replace(self, on_base={**self.on_base, event.key: event})
            case ev.CallEnded():  # after a repair that changed nothing, one more run decides
                again = replace(self._without_reds(), reds=self.reds)
                return again if event.changed_nothing and event.mends else self
            case ev.Relaunched():
                return self._excuse(before.waited.hindrances if before.waited else ())
        assert_never(event)

    def _checked(self, row: ev.Checked) -> Checks:
        results, now = {**self.results, row.key: row}, replace(self, count=self.count + 1)
        if row.ok:
            flakes = (*self.flakes, row.name) if row.flaked else self.flakes
            reds = tuple(key for key in self.reds if key != row.key)
            return replace(now._excuse(row.hindrances), results=results, flakes=flakes, reds=reds)
        is_sure = row.timed_out or not row.command or (row.key in self.reds and not row.is_doubted)
        now = replace(now, last_red=row, reds=(*self.reds, row.key))
        return replace(now, results=results) if is_sure else now

    def _without_reds(self) -> Checks:
        passed = {key: result for key, result in self.results.items() if result.ok}
        return replace(self, results=passed, reds=(), on_base={})

    def _excuse(self, more: tuple[ev.Hindrance, ...]) -> Checks:
        return replace(self, harmless=tuple(dict.fromkeys(self.harmless + more))) if more else self
