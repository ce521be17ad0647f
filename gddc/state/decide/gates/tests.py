"""tests: the Builder has had its round in test mode."""

from gddc.state.decide.builders.choice import builder_of
from gddc.state.decide.facts import Facts
from gddc.state.decide.gate import Definition
from gddc.state.decide.rounds import call, first_round
from gddc.state.decide.steps import Decision, Evidence, Record
from gddc.state.ledger.events import Parked


def _decide(facts: Facts) -> Decision:
    if not builder_of(facts).has_test_mode:
        return None
    tries, allowed = facts.history.attempt.tries("tests"), facts.rules.limits.builder_retries
    if facts.history.attempt.tested_for != facts.node.contract:
        return first_round(facts, "tests", "builder-test", tries, allowed)
    # Build mode may need the same files, so test mode takes back its own trespasses first.
    objections = "\n".join(b.objection for b in facts.head.breaches if b.role == "builder-test")
    if not objections:
        return None
    if tries < allowed:
        return call(facts, "tests", "builder-test", Evidence("tests", "scope", output=objections))
    return Record(Parked("tests", "test mode keeps changing files that it may not", objections))


GATE = Definition(lambda case: case.risk.tests_first, _decide)
