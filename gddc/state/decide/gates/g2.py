"""g2: the work is in scope, and passes `[g2]` and the criteria's commands."""

from gddc.model.base import digest
from gddc.state.decide.checks import judge, until_green
from gddc.state.decide.facts import Situation
from gddc.state.decide.gate import Definition
from gddc.state.decide.steps import CheckScope, Decision


def _decide(s: Situation) -> Decision:
    if s.node.each_variant():
        return None
    key = _scope_key(s)
    if key not in s.history.checks:
        return CheckScope("g2", key)
    return judge(s, s.history.checks[key]) or until_green(s, "g2")


def _scope_key(s: Situation) -> str:
    wanted = (s.node.kind, s.node.repo_artifacts, s.node.receipt_artifacts)
    return digest(s.head, s.plan.scope(s.node), wanted, sorted(s.history.artifacts))


GATE = Definition(
    lambda case: True,
    _decide,
    for_spikes=True,
    checks=lambda s: (*s.recipe.g2, *s.node.checks),
    rule_tables=("g2",),
)
