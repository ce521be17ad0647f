"""The gates at which someone judges the work: agent-review and human-review."""

from gddc.state.events import CallEnded, Parked, ReceiptIssued
from gddc.state.gates.repair import call, repair
from gddc.state.situation import Situation
from gddc.state.steps import Decision, Evidence, Propose, Record, Stop, waits_for


def agent_review(s: Situation) -> Decision:
    review = current_review(s)
    if review and review.approved:
        return None
    if review and review.result.verdict == "ko":
        result = review.result
        unmet = [
            f"Criterion {c.number} is not met: {c.evidence}" for c in result.criteria if not c.met
        ]
        said = "\n".join(filter(None, (result.summary, *unmet, *result.findings)))
        return repair(s, Evidence("agent-review", "review", output=said), said)
    if review and s.history.tries["no-verdict"] > s.rules.limits.reviewer_fixes:
        why = review.result.problem or (f"it exited with {review.code}" if review.code else "")
        reason = f"the Reviewer gave no clear verdict{f': {why}' if why else ''}"
        return Record(Parked("agent-review", reason, review.tail))
    return call(s, "agent-review", "reviewer")


def current_review(s: Situation) -> CallEnded | None:
    review = s.history.review
    return (
        review
        if review and (review.contract, review.round) == (s.node.contract, s.history.rounds)
        else None
    )


def human_review(s: Situation) -> Decision:
    if s.answer and s.answer.answer == "accept":
        return None
    receipt = s.receipt
    if s.history.receipts[-1:] != [receipt]:
        return Record(ReceiptIssued(receipt))
    by_pull_request = (
        s.rules.merge.via == "pull-request" and s.history.head and not s.history.outside
    )
    if by_pull_request and s.open_dependencies:  # its pull request would carry their work
        return waits_for(s.open_dependencies, "human-review")
    if by_pull_request and not s.is_proposed:
        return Propose("human-review")
    url = s.history.pull.url if by_pull_request and s.history.pull else ""
    reason = f"its receipt needs a review in {url}" if url else "its receipt needs your answer"
    command = f"gddc review {s.node.key} accept"
    if s.variants:
        command += f" --variant {next(v.node.variant for v in s.variants if v.is_closed)}"
    if replaced_unanswered(s):
        command += f" --receipt {receipt}"
    return Stop("waiting", "human-review", reason, command, receipt, url)


def replaced_unanswered(s: Situation) -> bool:
    """Whether the person may have read an earlier receipt, and be answering that one."""
    earlier = s.history.receipts[-2:-1]
    return bool(earlier) and ("human-review", earlier[0]) not in s.history.answers
