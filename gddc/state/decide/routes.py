"""How work reaches main, as far as the gates care. `runtime.merge.routes` carries it out."""

from typing import Protocol

from gddc.model.plan import Gate
from gddc.state.decide.facts import Facts
from gddc.state.decide.github.pull_requests import ByPullRequest
from gddc.state.decide.steps import Decision, Step
from gddc.state.decide.stops import Stop


class Route(Protocol):
    def objection(self, facts: Facts, gate: Gate) -> Decision:
        """What must be mended because the route itself has judged the work."""

    def present(self, facts: Facts, stop: Stop) -> Step:
        """Puts the receipt before its owner. `stop` is the wait for their answer."""


class Direct:
    def objection(self, facts: Facts, gate: Gate) -> Decision:
        return None

    def present(self, facts: Facts, stop: Stop) -> Step:
        return stop


def route_of(facts: Facts) -> Route:
    return Direct() if facts.rules.merge.via == "local" else ByPullRequest()
