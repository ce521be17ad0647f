"""Makes an agent call, and settles it: its result, and for a Builder its round."""

import os
import time

from msgspec.structs import replace

from gddc.executors import local
from gddc.executors.packet import CallFolder, brief_for
from gddc.executors.result_file import artifacts_in
from gddc.host import trees
from gddc.host.checkout import Checkout, Mark
from gddc.host.files import remove, write_atomically
from gddc.host.jobs import Exit, exit_of, log_tail
from gddc.model.result import Result
from gddc.model.text import one_line
from gddc.runtime import budget, g0, tampering, workspace
from gddc.runtime.briefing import packet_for
from gddc.runtime.confinement import cut_short, private_temp, run_confined
from gddc.runtime.rounds import collect_strays, round_from
from gddc.runtime.turn import Turn
from gddc.state import events as ev
from gddc.state import outages
from gddc.state.situation import Situation
from gddc.state.steps import Call


def make(turn: Turn, s: Situation, step: Call) -> None:
    history, node, agent = s.history, s.node, s.recipe.staff.of(step.role)
    turn.confirm()
    g0.probe(turn)
    conflict = history.conflict if step.gate == "merge" else None
    start = conflict.marked if conflict else s.head
    builds, program = step.role.startswith("builder"), local.built_in(s.rules, agent.executor)
    place = _checkout_for(turn, start, builds, program.project_settings if program else ())
    folder = CallFolder(turn.job(f"call-{history.length:04}-{step.role}"))
    started = ev.CallStarted(
        folder.job.name,
        step.role,
        step.gate,
        agent.executor,
        agent.model,
        node.contract,
        history.rounds,
        start,
        time.time(),
        conflict.files if conflict else (),
        "program" if program else "command",
    )
    packet, root = packet_for(turn, s, step), turn.layout.root
    patch = trees.patch(turn.repo, place.visible(start.base), place.visible(start.tree), "-p")
    artifacts = {name: turn.job(job) / "out" / name for name, job in history.artifacts.items()}
    folder.fill(packet, patch, artifacts, brief_for(root, packet, folder, started.via))
    if builds:
        write_atomically(turn.layout.folder(node.subject) / "package.md", folder.brief.read_bytes())
    launch, own = local.launch_of(
        root, s.rules, agent.executor, packet, folder, place.path, private_temp(folder.job)
    )
    own[place.path] = "write" if builds else "read"
    turn.confirm()
    with budget.room_for_a_call(turn):
        turn.record(started, after=history.length)
    tampering.remember(turn, folder.job)
    turn.say(step.gate, _announcement(step, history.rounds + 1, agent.executor))
    ended = run_confined(
        turn, folder.job, launch, "agent", own, folder.brief, s.rules.limits.agent_timeout_s
    )
    _settle(turn, s, started)
    if not ended.ran_its_course:
        raise cut_short(folder.job, ended)


def adopt(turn: Turn, s: Situation) -> None:
    started = s.history.call
    assert started
    if exit_of(turn.job(started.job)).ran_its_course:
        turn.say(started.gate, f"adopted the {started.role} call of an earlier run")
    remove(private_temp(turn.job(started.job)))
    _settle(turn, s, started)


def _checkout_for(turn: Turn, start: ev.Head, builds: bool, settings: tuple[str, ...]) -> Checkout:
    if builds:
        place = workspace.builder_checkout(turn)
        workspace.rescue(turn, place, start.tree)
        # If the work broke `setup`, the Builder must mend that, so the round goes ahead.
        workspace.prepare(
            turn, place, start.tree, start.commit, start.base, "agent", turn.job("setup")
        )
    else:
        place = workspace.reading_checkout(turn)
        place.reset(start.tree)
        # The work must not configure its own judge. The diff still shows these files.
        if present := [
            place.path / name for name in settings if os.path.lexists(place.path / name)
        ]:
            for path in present:
                remove(path)
            place.taken(place.snapshot(Mark(start.tree, turn.hidden)).tree)
    originals = [breach.was.oid for breach in start.breaches if breach.was]
    place.link(start.commit, turn.work.main, start.base, originals)
    return place


def _announcement(step: Call, number: int, executor: str) -> str:
    if step.role in ("reviewer", "orchestrator"):
        return f"{executor} {'reviews' if step.role == 'reviewer' else 'replans'}"
    task = f"repairs `{step.evidence.name}`" if step.evidence else "builds"
    return f"round {number}: {executor} {'writes tests' if step.role == 'builder-test' else task}"


def _settle(turn: Turn, s: Situation, started: ev.CallStarted) -> None:
    folder = CallFolder(turn.job(started.job))
    ending = local.ending_of(
        started.executor, started.via == "program", folder, exit_of(folder.job)
    )
    ended, result = ending.exit, ending.result
    trespass = tampering.found(turn, folder.job) if ended.how != "unstarted" else None
    builds = started.role.startswith("builder")
    place = workspace.builder_checkout(turn) if builds else workspace.reading_checkout(turn)
    mark, made = place.mark, None
    if builds and mark is None and ended.ran_its_course:
        ended = replace(ended, how="lost")  # its worktree was deleted, and its work with it
    elif builds and mark and ended.how != "unstarted":
        collect_strays(turn, place, started.start, folder)
        made = round_from(turn, s, started, place, ended, result)
    elif mark and place.snapshot(mark).tree != mark.tree:
        trespass = "its checkout"
    if trespass:
        result = replace(result, verdict=None)
    rows: list[ev.Event] = [
        ev.CallEnded.of(
            started,
            model=started.model or ending.model,
            how="unavailable" if ending.unavailable else ended.how,
            code=ended.code,
            seconds=ended.seconds,
            result=budget.priced(result, s.rules, started.model, ending.model),
            artifacts=artifacts_in(folder.out) if builds else (),
            tail="" if ended.ok else f"{log_tail(folder.job)}\n{ending.error}".strip(),
        ),
        *([made] if made else []),
        *(ev.Noted("decided", text, started.role) for text in result.decided),
        *(ev.Noted("needs", text, started.role) for text in result.needs),
    ]
    if trespass:
        reason = (
            f"{trespass} changed during the {started.role} call, and the ledger does not explain it"
        )
        detail = "Undo the change if the agent made it. Then launch the node again."
        rows.append(ev.Parked(started.gate, reason, detail, only_by_person=True))
    if ending.unavailable:
        outages.back_off(turn.ledger, started.executor, ending.error)
    elif ended.ok:
        outages.recover(turn.ledger, started.executor)
    turn.record(*rows)
    if not builds:
        place.delete()
    elif mark:
        place.taken(made.head.tree if made else place.snapshot(mark).tree)
        head = made.head if made else started.start
        place.link(head.commit, turn.work.main, head.base)
    if ended.ran_its_course:
        turn.say(
            started.gate,
            f"{started.executor} is not available"
            if ending.unavailable
            else _outcome(started, ended, result),
        )


def _outcome(started: ev.CallStarted, ended: Exit, result: Result) -> str:
    if not ended.ok:
        return (
            "ran out of time"
            if ended.how == "timeout"
            else f"{started.executor} exited with {ended.code}"
        )
    said = one_line(result.problem or result.summary)
    said = f": {said[:99]}…" if len(said) > 100 else f": {said}" if said else ""
    if started.role == "reviewer":
        return f"{result.verdict or 'no verdict'}{said}"
    if started.role == "orchestrator":
        return f"replanned{said}"
    return f"round {started.round + 1} done{said}"
