"""agent-review: a Reviewer that can write nothing has said ok."""

from gddc.state.decide.builders.choice import repair
from gddc.state.decide.facts import Facts
from gddc.state.decide.gate import Definition
from gddc.state.decide.rounds import call
from gddc.state.decide.steps import Decision, Evidence, Record
from gddc.state.ledger.events import CallEnded, Parked


def _decide(facts: Facts) -> Decision:
    review = current_review(facts)
    if review and review.approved:
        return None
    if review and review.result.verdict == "ko":
        result = review.result
        unmet = [
            f"Criterion {c.number} is not met: {c.evidence}" for c in result.criteria if not c.met
        ]
        said = "\n".join(filter(None, (result.summary, *unmet, *result.findings)))
        return repair(facts, Evidence("agent-review", "review", output=said), said)
    if review and facts.history.attempt.tries("no-verdict") > facts.rules.limits.reviewer_fixes:
        why = review.result.problem or (f"it exited with {review.code}" if review.code else "")
        reason = f"the Reviewer gave no clear verdict{f': {why}' if why else ''}"
        return Record(Parked("agent-review", reason, review.tail))
    return call(facts, "agent-review", "reviewer")


def current_review(facts: Facts) -> CallEnded | None:
    review = facts.history.attempt.review
    now = (facts.node.contract, facts.history.work.rounds)
    return review if review and (review.contract, review.round) == now else None


GATE = Definition(lambda case: case.risk.reviewer, _decide)
