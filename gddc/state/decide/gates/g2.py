"""g2: the work is in scope, and passes `[g2]` and the criteria's commands."""

from gddc.model.base import digest
from gddc.state.decide.builders.choice import builder_of
from gddc.state.decide.checks import judge, until_green
from gddc.state.decide.facts import Facts
from gddc.state.decide.gate import Definition
from gddc.state.decide.steps import CheckScope, Decision


def _decide(facts: Facts) -> Decision:
    if not builder_of(facts).has_a_branch(facts):
        return None
    key = _scope_key(facts)
    if key not in facts.history.checks.results:
        return CheckScope("g2", key)
    return judge(facts, facts.history.checks.results[key]) or until_green(facts, "g2")


def _scope_key(facts: Facts) -> str:
    wanted = (facts.node.kind, facts.node.repo_artifacts, facts.node.receipt_artifacts)
    given = sorted(facts.history.calls.artifacts)
    return digest(facts.head, facts.plan.scope(facts.node), wanted, given)


GATE = Definition(
    lambda case: True,
    _decide,
    for_spikes=True,
    checks=lambda facts: (*facts.recipe.g2, *facts.node.checks),
    rule_tables=("g2",),
)
