"""g3: the work passes `[g3]`, hidden examples included."""

from gddc.state.decide.checks import until_green
from gddc.state.decide.gate import Definition

GATE = Definition(
    lambda case: True,
    lambda facts: until_green(facts, "g3"),
    checks=lambda facts: facts.recipe.g3,
    rule_tables=("g3",),
)
