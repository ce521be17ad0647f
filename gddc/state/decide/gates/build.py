"""build: the Builder has made its first round, or a person has handed the work in."""

from gddc.state.decide.builders.choice import builder_of
from gddc.state.decide.gate import Definition

GATE = Definition(lambda case: True, lambda facts: builder_of(facts).build(facts), for_spikes=True)
