"""A person, who hands the work in with `gddc submit`."""

from gddc.state.decide.builders.base import Builder, Setback
from gddc.state.decide.facts import Facts
from gddc.state.decide.steps import Call, Decision, Record
from gddc.state.decide.stops import Remedy, Stop


class Person(Builder):
    needs_agents = builds_ahead = False
    how_to_give_an_artifact = "hand it in with --artifact"

    def has_a_branch(self, facts: Facts) -> bool:
        return facts.history.work.head is not None

    def build(self, facts: Facts) -> Decision:
        attempt, requests = facts.history.attempt, facts.history.answers.requests
        if attempt.has_built(facts.node.contract):
            return None
        again = f" again ({requests[-1]})" if attempt.owes_round and requests else ""
        remedy = Remedy("submit", facts.node.key, note="...")
        return Stop("persons-work", "build", f"a person must do it and hand it in{again}", remedy)

    def mend(self, facts: Facts, setback: Setback, by_an_agent: Call | Record) -> Decision:
        reason = f"{setback.reason}. {setback.advice}"
        return Stop("persons-work", setback.gate, reason, Remedy("submit", facts.node.key))
