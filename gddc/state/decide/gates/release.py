"""release: a tip of main that has the work is in production."""

from gddc.state.decide.facts import Facts
from gddc.state.decide.gate import Definition
from gddc.state.decide.main_branch import push_if_due
from gddc.state.decide.steps import Decision, Release


def _decide(facts: Facts) -> Decision:
    return push_if_due(facts, "release") if facts.history.release.released else Release("release")


GATE = Definition(lambda case: case.rules.releases, _decide, rule_tables=("release",))
