"""What defines a gate. The compiler, the runtime and the views all read these definitions."""

import importlib
from collections.abc import Callable, Iterable
from functools import cache
from typing import Protocol

from gddc.model.base import Frozen
from gddc.model.node import Check, Contract
from gddc.model.plan import Gate, Risk
from gddc.model.rules import Rules
from gddc.state.decide.facts import Facts
from gddc.state.decide.steps import Decision
from gddc.state.ledger.events import Inspected


class Case(Frozen):
    """What the compiler knows of a node when it picks its gates."""

    risk: Risk
    rules: Rules
    human_gate: bool


class Documents(Protocol):
    """Fetches what a person is asked to approve, which is in neither the plan nor the ledger."""

    def contract(self, facts: Facts) -> Contract: ...
    def scenarios(self, facts: Facts) -> Inspected: ...
    def on_branch(self, facts: Facts, path: str) -> str: ...


class Approval(Frozen):
    """How a person opens a gate, with `gddc gate` or in a sitting."""

    word: str
    """Its name on the command line."""
    heading: str
    subject: Callable[[Documents, Facts], str]
    """A digest of what there is to approve. If there is nothing yet, a GddcError says why."""
    page: Callable[[Documents, Facts], str]
    """The same, for the person to read."""


class Definition(Frozen):
    is_wanted: Callable[[Case], bool]
    decide: Callable[[Facts], Decision]
    """It is pure, and is asked only once the earlier gates have passed."""
    for_spikes: bool = False
    checks: Callable[[Facts], tuple[Check, ...]] | None = None
    approval: Approval | None = None
    rule_tables: tuple[str, ...] = ()
    """The compiled tables of the rules that are among its task's `file_dep`."""


@cache
def definition(gate: Gate) -> Definition:
    name = gate.replace("-", "_")
    found: Definition = importlib.import_module(f"{__package__}.gates.{name}").GATE
    return found


def approvals_among(gates: Iterable[Gate]) -> dict[Gate, Approval]:
    return {gate: found for gate in gates if (found := definition(gate).approval)}


def approval_of(gate: Gate) -> Approval:
    found = definition(gate).approval
    assert found, "only a gate that a person opens is asked for its approval"
    return found
