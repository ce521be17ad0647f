"""What a job is, where it runs, and how it ended, in a person's words."""

from datetime import datetime

from gddc.host.jobs import Exit
from gddc.model.text import one_line, shortened
from gddc.state.ledger import events as ev
from gddc.state.query.job_list import JobRecord
from gddc.views.clock import clock
from gddc.views.cost import cost_of

KEPT_FROM_AGENTS = "its output is kept from agents, since it has the hidden examples"

_HOW = {
    "timeout": "ran out of time",
    "unavailable": "was not available",
    "interrupted": "was interrupted",
    "lost": "was lost",
    "unstarted": "did not start",
    "unknown": "may not have run to its end",
}


def name_of(job: JobRecord) -> str:
    return one_line(f"variant {job.variant}: {job.title}" if job.variant else job.title)


def heading_of(job: JobRecord) -> str:
    detail = shortened(job.command, 100)
    if job.call and job.call.builds:
        detail = f"round {job.call.round + 1}"
    when = f"{datetime.fromtimestamp(job.at):%Y-%m-%d %H:%M:%S}"
    return " · ".join(filter(None, (when, name_of(job), detail)))


def elsewhere(job: JobRecord) -> str:
    """Why a call has no log here, if it has none."""
    if job.call and job.call.via == "issue":
        return f"it works on GitHub, and gddc gets no log{f': {job.url}' if job.url else ''}"
    if job.call and job.call.on_a_worker and not job.is_over:
        return "it is on a worker, and its log comes back when it ends"
    return ""


def ending_of(job: JobRecord) -> str:
    match job.result:
        case ev.CallEnded() as call:
            return _call_ending(call)
        case _ if job.exit:
            return _exit_words(job.exit, "finished" if job.call else "passed")
        case ev.Checked(ok=ok, timed_out=timed_out):
            return "passed" if ok else _HOW["timeout"] if timed_out else "failed"
        case ev.StepEnded(outcome=outcome):
            return _HOW.get(outcome, outcome)
    return "has not ended"


def _call_ending(call: ev.CallEnded) -> str:
    result = call.result
    words = _exit_words(call, "finished")
    cost = "" if result.cost_usd is None else f", for {cost_of([call])}"
    said = shortened(result.problem or result.summary, 200)
    return ": ".join(filter(None, (words + cost, result.verdict, said)))


def _exit_words(ended: Exit | ev.CallEnded, success: str) -> str:
    how = _HOW.get(ended.how) or (f"failed with exit code {ended.code}" if ended.code else success)
    return f"{how} after {clock(ended.seconds)}" if ended.seconds else how
