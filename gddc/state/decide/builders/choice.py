"""Picks a node's `Builder`, for the gates that need work done."""

from gddc.state.decide.builders.base import Builder, Setback
from gddc.state.decide.builders.person import Person
from gddc.state.decide.builders.variants import Variants
from gddc.state.decide.facts import Facts
from gddc.state.decide.github.issue_agents import IssueAgent
from gddc.state.decide.rounds import cause_of, repair_round
from gddc.state.decide.steps import Call, Decision, Evidence


def builder_of(facts: Facts) -> Builder:
    staff = facts.recipe.staff
    if facts.variants:
        return Variants()
    if staff.by_person:
        return Person()
    return IssueAgent() if facts.rules.label(staff.builder.executor) else Builder()


def freezes_tests(facts: Facts) -> bool:
    return "tests" in facts.gates and builder_of(facts).has_test_mode


def may_change_tests(facts: Facts, step: Call) -> bool:
    """A person or a Reviewer may well have asked for a better test."""
    cause, retries = cause_of(facts, step), facts.history.answers.retries
    has_a_note = cause == "owner's note" and bool(retries and retries[-1].request)
    return has_a_note or cause == "Reviewer's finding"


def repair(facts: Facts, evidence: Evidence, detail: str) -> Decision:
    """Has a red check, or a Reviewer's no, mended. `detail` is what a person may see of it."""
    last_line = (detail.strip().splitlines() or ["no output"])[-1]
    setback = Setback(evidence.gate, f"`{evidence.name}` is red ({last_line})", detail)
    return builder_of(facts).mend(facts, setback, repair_round(facts, evidence, detail))
