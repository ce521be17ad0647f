"""tests: the Builder has had its round in test mode."""

from gddc.state.decide.facts import Situation
from gddc.state.decide.gate import Definition
from gddc.state.decide.repair import call, first_round
from gddc.state.decide.steps import Decision, Evidence, Record
from gddc.state.ledger.events import Parked


def _decide(s: Situation) -> Decision:
    if s.builds_remotely:
        return None
    tries, allowed = s.history.tries["tests"], s.rules.limits.builder_retries
    if s.history.tested_for != s.node.contract:
        return first_round(s, "tests", "builder-test", tries, allowed)
    # Build mode may need the same files, so test mode takes back its own trespasses first.
    objections = "\n".join(b.objection for b in s.head.breaches if b.role == "builder-test")
    if not objections:
        return None
    if tries < allowed:
        return call(s, "tests", "builder-test", Evidence("tests", "scope", output=objections))
    return Record(Parked("tests", "test mode keeps changing files that it may not", objections))


GATE = Definition(lambda case: case.risk.tests_first, _decide)
