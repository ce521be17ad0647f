"""g2: the work is in scope, and passes `[g2]` and the criteria's commands."""

from gddc.model.base import digest
from gddc.model.patterns import matches
from gddc.model.text import one_line, quoted, some
from gddc.state.decide import idle_builders
from gddc.state.decide.builders.choice import builder_of
from gddc.state.decide.checks import judge, until_green
from gddc.state.decide.facts import Facts
from gddc.state.decide.gate import Definition
from gddc.state.decide.steps import CheckScope, Decision
from gddc.state.decide.stops import Remedy, Stop


def _decide(facts: Facts) -> Decision:
    if not builder_of(facts).has_a_branch(facts):
        return None
    if step := idle_builders.with_no_work(facts) or _asks_in_red_zones(facts):
        return step
    key = _scope_key(facts)
    if key not in facts.history.checks.results:
        return CheckScope("g2", key)
    return judge(facts, facts.history.checks.results[key]) or until_green(facts, "g2")


def _asks_in_red_zones(facts: Facts) -> Stop | None:
    """Those need a plan and the deepest checks, which an answer cannot make up for."""
    red, scope = facts.plan.graphs[facts.node.graph].red, facts.plan.scope(facts.node)
    outside = [ask for ask in facts.asks if scope.objection(ask.path)]
    if not (asks := [a for a in outside if matches(red, a.path) or matches(red, a.path.lower())]):
        return None
    reason = (
        f"it asks for {some([ask.path for ask in asks])}, in a red zone: {one_line(asks[0].why)}\n"
        f"To allow that, add to `paths` in {facts.node.file}:\n"
    )
    reason += "\n".join(f"  - {quoted(ask.path)}" for ask in asks)
    return Stop("persons-work", "g2", reason, Remedy("launch", facts.node.key))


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
