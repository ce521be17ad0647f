"""The route by which a receipt is shown, checked and answered in a pull request."""

from msgspec.structs import replace

from gddc.model.plan import Gate
from gddc.model.text import plural, some
from gddc.state.decide import steps
from gddc.state.decide.builders.base import Setback
from gddc.state.decide.builders.choice import builder_of
from gddc.state.decide.facts import Facts
from gddc.state.decide.rounds import call
from gddc.state.decide.steps import Decision, Evidence, Propose, Record, Step
from gddc.state.decide.stops import Stop, waits_for
from gddc.state.ledger.events import Parked

_HIDDEN = "Their output is kept from agents, since the repo has hidden examples."


class ByPullRequest:
    def objection(self, facts: Facts, gate: Gate) -> Decision:
        if (red := facts.history.proposal.red) is None:
            return None
        reason = f"it is red on GitHub in {some(red.names)}"
        output = "\n".join((*red.names, _HIDDEN)) if red.secret else red.output
        step = call(facts, gate, evidence=Evidence(gate, "github-checks", output=output))
        tries = facts.history.attempt.tries("hosted-checks")
        if tries >= facts.rules.limits.builder_retries:
            step = Record(Parked(gate, f"{reason} after {plural(tries, 'round')}", red.output))
        return builder_of(facts).mend(facts, Setback(gate, reason, red.output), step)

    def present(self, facts: Facts, stop: Stop) -> Step:
        history = facts.history
        if not history.work.head or history.issue.merged_outside:
            return stop
        if facts.open_dependencies:  # its pull request would carry their work
            return waits_for(facts.open_dependencies, "human-review")
        if history.work.built_on:  # and so would that of work that was mended on the train
            return steps.Ride("human-review")
        if not (history.proposal.shows(facts.receipt) and (pull := history.proposal.pull)):
            return Propose("human-review")
        return replace(stop, reason=f"its receipt needs a review in {pull.url}", url=pull.url)
