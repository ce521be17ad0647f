"""g3: the work passes `[g3]`, hidden examples included, and has been examined for its evidence."""

from gddc.model.base import digest
from gddc.state.decide.checks import checks_of, until_green
from gddc.state.decide.facts import Facts
from gddc.state.decide.gate import Definition
from gddc.state.decide.steps import Decision, Examine


def _examine(facts: Facts) -> Decision:
    """Once for each round. A clean move changes none of the work's lines."""
    history, examined = facts.history, facts.history.findings.examined
    if not history.work.head or history.main.landed_round == history.work.rounds:
        return None
    if facts.is_accepted or (examined is None and history.answers.last_receipt == facts.receipt):
        return None  # a receipt that is out stays as it is
    commands = [check.command for _, check in checks_of(facts)]
    key = digest(commands, facts.node.patterns, facts.recipe.risk.tests_first)
    return None if examined and examined.key == key else Examine("g3", key)


GATE = Definition(
    lambda case: True,
    lambda facts: until_green(facts, "g3") or _examine(facts),
    checks=lambda facts: facts.recipe.g3,
    rule_tables=("g3",),
)
