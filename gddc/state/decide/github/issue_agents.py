"""An agent that works from issues. It writes its tests as it builds, and sees only GitHub."""

from gddc.model.plan import is_builder
from gddc.state.decide.builders.base import Builder, Setback
from gddc.state.decide.facts import Facts
from gddc.state.decide.github.folds import IssueJob
from gddc.state.decide.steps import AskByIssue, Call, CloseTicket, Decision, PostIssue, Record, Step
from gddc.state.decide.stops import Stop
from gddc.state.ledger import events as ev


class IssueAgent(Builder):
    has_test_mode = builds_ahead = False
    how_to_give_an_artifact = "commit it at the top of the repo"

    def build(self, facts: Facts) -> Decision:
        return _by_issue(super().build(facts))

    def mend(self, facts: Facts, setback: Setback, by_an_agent: Call | Record) -> Decision:
        return _by_issue(by_an_agent)


def _by_issue(step: Decision) -> Decision:
    if isinstance(step, Call) and is_builder(step.role):
        return AskByIssue(step.gate, step.role, step.evidence)
    return step


def while_out(call: ev.CallStarted, job: IssueJob) -> Step | None:
    """What comes next for a call with no result, if it goes by issue."""
    if job.ticket and job.ticket.job == call.job:
        return Stop("running", call.gate, f"{call.executor} has it in {job.ticket.url}")
    return PostIssue(call.gate) if call.via == "issue" else None


def before_closing(job: IssueJob) -> Step | None:
    return CloseTicket("merge") if job.ticket else None
