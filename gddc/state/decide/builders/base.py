"""The usual builder, an agent that gddc starts. The others override what differs."""

from gddc.model.base import Frozen
from gddc.model.plan import Gate
from gddc.state.decide.facts import Facts
from gddc.state.decide.rounds import first_round, rounds_allowed
from gddc.state.decide.steps import Call, Decision, Record
from gddc.state.ledger import events as ev


class Setback(Frozen):
    """Something for which the work must be mended."""

    gate: Gate
    reason: str
    detail: str = ""
    advice: str = "Mend it, and hand it in again"


class Builder:
    needs_agents = True
    has_test_mode = True
    builds_ahead = True
    how_to_give_an_artifact = "write it in $GDDC_OUT"

    def has_a_branch(self, facts: Facts) -> bool:
        """Whether gddc keeps a branch for it, and judges what is there."""
        return bool(facts.history.work.head or not facts.history.calls.submission)

    def build(self, facts: Facts) -> Decision:
        attempt = facts.history.attempt
        if attempt.has_built(facts.node.contract):
            return None
        return first_round(facts, "build", None, attempt.tries("g2"), rounds_allowed(facts))

    def mend(self, facts: Facts, setback: Setback, by_an_agent: Call | Record) -> Decision:
        """Has it mended. `by_an_agent` is the round that the rules allow, or else the park."""
        return by_an_agent

    def offered_variant(self, facts: Facts) -> int:
        return 0

    def passes_on(self, facts: Facts, answer: ev.Answered, starts_over: bool) -> list[str]:
        """The other subjects that get the node's answer too."""
        return []
