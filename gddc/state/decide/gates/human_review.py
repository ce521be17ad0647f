"""human-review: a person has accepted the receipt."""

from gddc.state.decide.approvals import is_accepted
from gddc.state.decide.facts import Situation
from gddc.state.decide.gate import Definition
from gddc.state.decide.github.pull_requests import repair_if_red
from gddc.state.decide.steps import Decision, Propose, Record, Stop, waits_for
from gddc.state.ledger.events import ReceiptIssued


def _decide(s: Situation) -> Decision:
    if is_accepted(s.answer):
        return None
    if step := repair_if_red(s, "human-review"):
        return step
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


GATE = Definition(
    lambda case: case.rules.review.always or case.risk.g4 or case.human_gate,
    _decide,
    for_spikes=True,
)
