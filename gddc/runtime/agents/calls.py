"""Makes an agent call, and settles it: its result, and for a Builder its round."""

import time
from functools import partial

from msgspec.structs import replace

from gddc.executors.local import Ending
from gddc.executors.packet import CallFolder
from gddc.executors.result_file import artifacts_in
from gddc.host.files import read_if_there, write_atomically
from gddc.host.jobs import exit_of, log_tail
from gddc.model.plan import is_builder
from gddc.model.result import Result
from gddc.model.text import shortened, some
from gddc.runtime.agents import budget
from gddc.runtime.agents.briefing import packet_for
from gddc.runtime.agents.rounds import is_all_as_it_was, round_from, rows_for_its_owner
from gddc.runtime.checks import g0
from gddc.runtime.jobs.job import CallOrder, CallOutcome, Job
from gddc.runtime.jobs.runners import Runner, runner_of
from gddc.runtime.sandbox.confinement import cut_short
from gddc.runtime.sandbox.hindrances import FenceError
from gddc.runtime.turn import Turn
from gddc.state.decide.blame import is_to_mend_main
from gddc.state.decide.builders.choice import may_change_tests
from gddc.state.decide.facts import Facts
from gddc.state.decide.rounds import cause_of
from gddc.state.decide.steps import Call
from gddc.state.ledger import events as ev
from gddc.state.ledger import outages

_LONGEST_REST_SECONDS = 32 * 86_400  # a monthly cap


def intent_for(turn: Turn, facts: Facts, step: Call) -> ev.CallStarted:
    """Confirms that the call may be paid for, and gives the row that will announce it."""
    turn.require_fresh_plan()
    g0.probe(turn)
    agent = facts.agent_for(step)
    # A first round gets evidence too, after a crash or a replan.
    is_first = step.gate == "build" or (
        step.evidence and step.evidence.name != "scope" and step.gate == "tests"
    )
    is_a_repair = is_builder(step.role) and not is_first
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
        cause=cause_of(facts, step),
        mends=step.evidence.name if step.evidence and is_a_repair else "",
        may_change_tests=may_change_tests(facts, step),
    )


def make(turn: Turn, facts: Facts, step: Call) -> None:
    history, started, runner = facts.history, intent_for(turn, facts, step), runner_of(turn)
    defined = facts.rules.executor(started.executor)
    via: ev.Via = "command" if defined.command else "program"
    started = replace(started, via=via, on_a_worker=runner.is_remote)
    if step.gate == "merge" and (conflict := history.work.conflict):
        started = replace(started, start=conflict.marked, conflicts=conflict.files)

    def describe() -> Job:
        given = history.calls.artifacts.items()
        files = {name: str(turn.layout.artifact(turn.node.subject, j, name)) for name, j in given}
        packet, main = packet_for(turn, facts, step), turn.work.main_tip()
        needs_setup = started.start.is_empty and not is_to_mend_main(facts)
        order = CallOrder(started, packet, defined, main, files, needs_setup)
        return Job(turn.site.terms, started.start, order)

    with runner.prepared(started, describe) as begin:
        _keep_brief(turn, started)
        turn.require_fresh_plan()
        with budget.room_for_a_call(turn):
            turn.record(started, after=history.length)
        turn.say(step.gate, _announcement(step, history.work.rounds + 1, started.executor))
        ended = begin()
        _collect(turn, facts, started, runner)
    if ended and not ended.ran_its_course:
        raise cut_short(turn.folder(started.job), ended)


def adopt(turn: Turn, facts: Facts) -> None:
    started = facts.history.calls.running
    assert started
    runner = runner_of(turn, started)
    if runner.is_remote or exit_of(turn.folder(started.job)).ran_its_course:
        turn.say(started.gate, f"adopted the {started.role} call of an earlier run")
    _collect(turn, facts, started, runner)


def _collect(turn: Turn, facts: Facts, started: ev.CallStarted, runner: Runner) -> None:
    outcome = runner.collect(started, partial(_settle, turn, facts, started))
    if wanted := _kept_from_starting(facts, started, outcome):
        what = f"`{started.executor}` failed before its model had answered"
        said = outcome.ending.error or log_tail(turn.folder(started.job), 3)
        raise FenceError(turn.site, what, said, wanted, started.executor)


def _kept_from_starting(
    facts: Facts, started: ev.CallStarted, outcome: CallOutcome
) -> list[ev.Hindrance]:
    """What the sandbox withheld from a call that got nowhere. A command shows that by its work."""
    ending, has_edits = outcome.ending, outcome.work and outcome.work.tree != started.start.tree
    if ending.exit.how != "exited" or ending.exit.ok or ending.has_worked or has_edits:
        return []
    if ending.result.cost_usd or (ending.is_refusal and ending.exit.has_connected):
        return []  # its API was reached, and what was refused is likely a matter of telemetry
    return [each for each in outcome.fence.hindrances if each not in facts.history.checks.harmless]


def _keep_brief(turn: Turn, started: ev.CallStarted) -> None:
    if started.builds and (brief := read_if_there(CallFolder(turn.folder(started.job)).brief)):
        write_atomically(turn.layout.folder(turn.node.subject) / "package.md", brief)


def _announcement(step: Call, number: int, executor: str) -> str:
    if step.role in ("reviewer", "orchestrator"):
        return f"{executor} {'reviews' if step.role == 'reviewer' else 'replans'}"
    task = f"repairs `{step.evidence.name}`" if step.evidence else "builds"
    return f"round {number}: {executor} {'writes tests' if step.role == 'builder-test' else task}"


def _settle(turn: Turn, facts: Facts, started: ev.CallStarted, outcome: CallOutcome) -> ev.Head:
    _keep_brief(turn, started)
    folder, ending = CallFolder(turn.folder(started.job)), outcome.ending
    ended, result, trespass = ending.exit, ending.result, outcome.trespass
    is_fenced = bool(_kept_from_starting(facts, started, outcome))
    if is_fenced:
        result = replace(result, cost_usd=0)
    artifacts = artifacts_in(folder.out) if started.builds else ()
    made = round_from(turn, facts, started, outcome.work, ended, result) if outcome.work else None
    has_same_tree = outcome.work and outcome.work.tree == started.start.tree
    is_idle = ended.ok and bool(has_same_tree) and is_all_as_it_was(facts, started, made, artifacts)
    made = None if is_idle and started.mends else made  # so verdicts and answers stand
    if trespass:
        result = replace(result, verdict=None)
    rows: list[ev.Event] = [
        ev.CallEnded.of(
            started,
            model=started.model or ending.model,
            how="unavailable" if ending.unavailable or is_fenced else ended.how,
            code=ended.code,
            seconds=ended.seconds,
            result=budget.priced(result, facts.rules, started.model, ending.model),
            artifacts=artifacts,
            changed_nothing=is_idle,
            tail="" if ended.ok else f"{log_tail(folder.job)}\n{ending.error}".strip(),
            hindrances=outcome.fence.hindrances,
            shared_network=outcome.fence.shared_network,
        ),
        *([made] if made else []),
        *rows_for_its_owner(started, result),
    ]
    rows += _about_ignored(turn, facts, outcome.work.ignored) if outcome.work else []
    if trespass:
        reason = (
            f"{trespass} changed during the {started.role} call, and the ledger does not explain it"
        )
        detail = "Undo the change if the agent made it. Then launch the node again."
        rows.append(ev.Parked(started.gate, reason, detail, only_by_person=True))
    if ending.unavailable and not is_fenced:
        left = ending.resets_at - time.time() if ending.resets_at else 0
        rest = min(left, _LONGEST_REST_SECONDS) if left > 0 else None
        refused = f" (the sandbox also refused it {some(ended.refused)})" * bool(ended.refused)
        outages.back_off(turn.ledger, started.executor, ending.error + refused, rest)
    elif ended.ok:
        outages.recover(turn.ledger, started.executor)
    turn.record(*rows)
    if ended.ran_its_course and not is_fenced:
        turn.say(started.gate, _outcome(started, ending, result))
    return made.head if made else started.start


def _about_ignored(turn: Turn, facts: Facts, paths: tuple[str, ...]) -> list[ev.Noted]:
    scope = turn.plan.scope(facts.node)
    in_scope = [path for path in paths if not scope.objection(path)]
    text = (
        f"your own git ignore rules keep {some(in_scope)} out of the work. To have such a file, "
        "name it in `paths`."
    )
    note = ev.Noted("needs", text, "gddc")
    return [note] if in_scope and note not in facts.history.answers.notes else []


def _outcome(started: ev.CallStarted, ending: Ending, result: Result) -> str:
    if ending.unavailable:
        return f"{started.executor} is not available"
    if ending.exit.how == "timeout":
        return "ran out of time"
    if not ending.exit.ok:
        return f"{started.executor} exited with {ending.exit.code}"
    by_role = {"reviewer": result.verdict or "no verdict", "orchestrator": "replanned"}
    done = by_role.get(started.role, f"round {started.round + 1} done")
    return ": ".join(filter(None, (done, shortened(result.problem or result.summary, 100))))
