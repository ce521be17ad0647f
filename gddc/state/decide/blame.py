"""Whether a red result is the work's fault. No Builder is paid for one that is not."""

from gddc.model.node import Check
from gddc.state.decide.facts import Facts
from gddc.state.ledger.events import Checked

SETUP = "setup"
"""The name of the job of `[worktree] setup`, and of a result for which that failed."""


def is_the_works_fault(facts: Facts, check: Check, red: Checked) -> bool:
    """False while that is not known, and for as long as the base is red too."""
    history = facts.history
    if is_to_mend_main(facts):
        return True
    if red.name != SETUP and is_meant_to_be_red_on_main(facts, check):
        return True
    tried = history.checks.on_base.get(red.key)
    if tried and tried.verdict == "never-green":  # as in a new project
        return not any(
            call.mends == red.name for call in history.calls.ended if call.how == "exited"
        )
    return tried is not None and tried.verdict == "green"


def is_to_mend_main(facts: Facts) -> bool:
    return facts.node.kind == "Hotfix" or facts.history.attempt.is_launched


def is_meant_to_be_red_on_main(facts: Facts, check: Check) -> bool:
    left = facts.history.seat.left
    is_a_criterions = check in facts.node.checks or (left is not None and check == left.owed)
    return is_a_criterions or check.name.startswith("acceptance")
