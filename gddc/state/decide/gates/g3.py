"""g3: the work passes `[g3]`, hidden examples included."""

from gddc.state.decide.checks import until_green
from gddc.state.decide.gate import Definition

GATE = Definition(
    lambda case: True,
    lambda s: until_green(s, "g3"),
    checks=lambda s: s.recipe.g3,
    rule_tables=("g3",),
)
