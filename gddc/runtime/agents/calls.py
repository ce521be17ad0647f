"""Makes an agent call, and settles it: its result, and for a Builder its round."""

import time
from contextlib import nullcontext
from functools import partial

from msgspec.structs import replace

from gddc.executors import local
from gddc.executors.packet import CallFolder
from gddc.executors.result_file import artifacts_in
from gddc.host.files import read_if_there, remove, write_atomically
from gddc.host.jobs import Exit, exit_of, log_tail
from gddc.host.locks import InterruptedRunError
from gddc.host.temp import private_temp
from gddc.model.errors import GddcError
from gddc.model.result import Result
from gddc.model.text import shortened, some
from gddc.runtime.agents import budget, tampering
from gddc.runtime.agents.briefing import packet_for
from gddc.runtime.agents.rounds import round_from
from gddc.runtime.branch import keeping
from gddc.runtime.checks import g0
from gddc.runtime.jobs import call_job
from gddc.runtime.jobs.call_job import SetUp
from gddc.runtime.sandbox.confinement import cut_short
from gddc.runtime.turn import Turn
from gddc.runtime.workers import remote_of
from gddc.state.decide.facts import Facts
from gddc.state.decide.steps import Call
from gddc.state.ledger import events as ev
from gddc.state.ledger import outages

_LONGEST_REST_SECONDS = 32 * 86_400  # a monthly cap


def intent_for(turn: Turn, facts: Facts, step: Call) -> ev.CallStarted:
    """Confirms that the call may be paid for, and gives the row that will announce it."""
    turn.require_fresh_plan()
    g0.probe(turn)
    agent = facts.recipe.staff.of(step.role)
    return ev.CallStarted(
        job=f"call-{facts.history.length:04}-{step.role}",
        role=step.role,
        gate=step.gate,
        executor=agent.executor,
        model=agent.model,
        contract=facts.node.contract,
        round=facts.history.work.rounds,
        start=facts.head,
        at=time.time(),
    )


def make(turn: Turn, facts: Facts, step: Call) -> None:
    history = facts.history
    started = intent_for(turn, facts, step)
    remote = remote_of(turn)
    replies = local.built_in(facts.rules, started.executor) or facts.rules.speaks_acp(
        started.executor
    )
    via: ev.Via = "program" if replies else "command"
    started = replace(started, via=via, on_a_worker=remote is not None)
    if step.gate == "merge" and (conflict := history.work.conflict):
        started = replace(started, start=conflict.marked, conflicts=conflict.files)
    here: SetUp = partial(call_job.set_up, turn, started)
    with remote.place_for(started) if remote else nullcontext(here) as set_up:
        _make(turn, facts, step, started, set_up)


def _make(turn: Turn, facts: Facts, step: Call, started: ev.CallStarted, set_up: SetUp) -> None:
    history, job = facts.history, turn.job(started.job)
    artifacts = {
        name: turn.layout.artifact(turn.node.subject, each, name)
        for name, each in history.calls.artifacts.items()
    }
    begin = set_up(packet_for(turn, facts, step), artifacts)
    _keep_brief(turn, started)
    turn.require_fresh_plan()
    with budget.room_for_a_call(turn):
        turn.record(started, after=history.length)
    if not started.on_a_worker:
        tampering.remember(turn, job)
    turn.say(step.gate, _announcement(step, history.work.rounds + 1, started.executor))
    ended = begin()
    _finish(turn, facts, started)
    if ended and not ended.ran_its_course:
        raise cut_short(job, ended)


def adopt(turn: Turn, facts: Facts) -> None:
    started = facts.history.calls.running
    assert started
    if started.on_a_worker or exit_of(turn.job(started.job)).ran_its_course:
        turn.say(started.gate, f"adopted the {started.role} call of an earlier run")
    remove(private_temp(turn.job(started.job)))
    _finish(turn, facts, started)


def _keep_brief(turn: Turn, started: ev.CallStarted) -> None:
    if started.builds and (brief := read_if_there(CallFolder(turn.job(started.job)).brief)):
        write_atomically(turn.layout.folder(turn.node.subject) / "package.md", brief)


def _announcement(step: Call, number: int, executor: str) -> str:
    if step.role in ("reviewer", "orchestrator"):
        return f"{executor} {'reviews' if step.role == 'reviewer' else 'replans'}"
    task = f"repairs `{step.evidence.name}`" if step.evidence else "builds"
    return f"round {number}: {executor} {'writes tests' if step.role == 'builder-test' else task}"


def _finish(turn: Turn, facts: Facts, started: ev.CallStarted) -> None:
    if not started.on_a_worker:
        _finish_here(turn, facts, started)
        return
    if (remote := remote_of(turn)) is None:
        raise GddcError("a worker has its call. Put [workers] back in the rules, and run `doit`.")
    with remote.outcome(started) as outcome:
        _keep_brief(turn, started)
        _settle(turn, facts, started, outcome)
    if outcome.ending.exit.how == "lost":
        turn.say(started.gate, "its worker was lost, so the call is made again")
    elif outcome.ending.exit.how == "interrupted":
        raise InterruptedRunError


def _finish_here(turn: Turn, facts: Facts, started: ev.CallStarted) -> None:
    outcome = call_job.collect(turn, started)
    if outcome.ending.exit.how != "unstarted" and not outcome.trespass:
        outcome = replace(outcome, trespass=tampering.found(turn, turn.job(started.job)) or "")
    made = _settle(turn, facts, started, outcome)
    place = call_job.place_of(turn, started.builds)
    if not started.builds:
        place.delete()
    elif outcome.work:
        keeping.hold(turn.project, turn.node, [] if made else [outcome.work.tree])
        place.taken(outcome.work.tree)
        head = made.head if made else started.start
        place.link(head.commit, turn.work.main_names, head.base)


def _settle(
    turn: Turn, facts: Facts, started: ev.CallStarted, outcome: call_job.Outcome
) -> ev.Round | None:
    folder, ending, trespass = CallFolder(turn.job(started.job)), outcome.ending, outcome.trespass
    ended, result = ending.exit, ending.result
    made = round_from(turn, facts, started, outcome.work, ended, result) if outcome.work else None
    if trespass:
        result = replace(result, verdict=None)
    rows: list[ev.Event] = [
        ev.CallEnded.of(
            started,
            model=started.model or ending.model,
            how="unavailable" if ending.unavailable else ended.how,
            code=ended.code,
            seconds=ended.seconds,
            result=budget.priced(result, facts.rules, started.model, ending.model),
            artifacts=artifacts_in(folder.out) if started.builds else (),
            tail="" if ended.ok else f"{log_tail(folder.job)}\n{ending.error}".strip(),
        ),
        *([made] if made else []),
        *(ev.Noted("decided", text, started.role) for text in result.decided),
        *(ev.Noted("needs", text, started.role) for text in result.needs),
    ]
    rows += _about_ignored(turn, facts, outcome.work.ignored) if outcome.work else []
    if trespass:
        reason = (
            f"{trespass} changed during the {started.role} call, and the ledger does not explain it"
        )
        detail = "Undo the change if the agent made it. Then launch the node again."
        rows.append(ev.Parked(started.gate, reason, detail, only_by_person=True))
    if ending.unavailable:
        left = ending.resets_at - time.time() if ending.resets_at else 0
        rest = min(left, _LONGEST_REST_SECONDS) if left > 0 else None
        outages.back_off(turn.ledger, started.executor, ending.error, rest)
    elif ended.ok:
        outages.recover(turn.ledger, started.executor)
    turn.record(*rows)
    if ended.ran_its_course:
        turn.say(
            started.gate,
            f"{started.executor} is not available"
            if ending.unavailable
            else _outcome(started, ended, result),
        )
    return made


def _about_ignored(turn: Turn, facts: Facts, paths: tuple[str, ...]) -> list[ev.Noted]:
    scope = turn.plan.scope(facts.node)
    in_scope = [path for path in paths if not scope.objection(path)]
    text = (
        f"your own git ignore rules keep {some(in_scope)} out of the work. To have such a file, "
        "name it in `paths`."
    )
    note = ev.Noted("needs", text, "gddc")
    return [note] if in_scope and note not in facts.history.answers.notes else []


def _outcome(started: ev.CallStarted, ended: Exit, result: Result) -> str:
    if not ended.ok:
        return (
            "ran out of time"
            if ended.how == "timeout"
            else f"{started.executor} exited with {ended.code}"
        )
    said = shortened(result.problem or result.summary, 100)
    said = f": {said}" if said else ""
    if started.role == "reviewer":
        return f"{result.verdict or 'no verdict'}{said}"
    if started.role == "orchestrator":
        return f"replanned{said}"
    return f"round {started.round + 1} done{said}"
