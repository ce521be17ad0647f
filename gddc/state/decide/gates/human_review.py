"""human-review: a person has accepted the receipt."""

from gddc.state.decide.approvals import is_accepted
from gddc.state.decide.facts import Facts
from gddc.state.decide.gate import Definition
from gddc.state.decide.github.pull_requests import repair_if_red
from gddc.state.decide.steps import Decision, Propose, Record, Stop, waits_for
from gddc.state.ledger.events import ReceiptIssued


def _decide(facts: Facts) -> Decision:
    if is_accepted(facts.answer):
        return None
    if step := repair_if_red(facts, "human-review"):
        return step
    receipt = facts.receipt
    if facts.history.answers.last_receipt != receipt:
        return Record(ReceiptIssued(receipt))
    by_pull_request = (
        facts.rules.merge.via == "pull-request"
        and facts.history.work.head
        and not facts.history.issue.merged_outside
    )
    if by_pull_request and facts.open_dependencies:  # its pull request would carry their work
        return waits_for(facts.open_dependencies, "human-review")
    if by_pull_request and not facts.history.proposal.shows(facts.receipt):
        return Propose("human-review")
    url = facts.history.proposal.pull.url if by_pull_request and facts.history.proposal.pull else ""
    reason = f"its receipt needs a review in {url}" if url else "its receipt needs your answer"
    command = f"gddc review {facts.node.key} accept"
    if facts.variants:
        command += f" --variant {next(v.node.variant for v in facts.variants if v.is_closed)}"
    if replaced_unanswered(facts):
        command += f" --receipt {receipt}"
    return Stop("waiting", "human-review", reason, command, receipt, url)


def replaced_unanswered(facts: Facts) -> bool:
    """Whether the person may have read an earlier receipt, and be answering that one."""
    earlier = facts.history.answers.receipts[-2:-1]
    return bool(earlier) and ("human-review", earlier[0]) not in facts.history.answers.given


GATE = Definition(
    lambda case: case.rules.review.always or case.risk.g4 or case.human_gate,
    _decide,
    for_spikes=True,
)
