"""Makes an agent call, and settles it: its result, and for a Builder its round."""

import re
from pathlib import Path

from msgspec.structs import replace

from gddc.executors.packet import CallFolder, copy_artifact
from gddc.executors.result_file import artifacts_in, read_result
from gddc.host import trees
from gddc.host.checkout import Checkout
from gddc.host.files import is_plain_file, remove, write_atomically
from gddc.host.jobs import Exit, Launch, exit_of, log_tail
from gddc.host.programs import resolve_command
from gddc.host.sandbox.policy import Access
from gddc.model.result import Result
from gddc.model.text import indented, one_line
from gddc.runtime import budget, g0, tampering, workspace
from gddc.runtime.briefing import packet_for
from gddc.runtime.confinement import cut_short, private_temp, run_confined
from gddc.runtime.heads import head_at
from gddc.runtime.scope import judged
from gddc.runtime.turn import Turn
from gddc.state import events as ev
from gddc.state.situation import Situation
from gddc.state.steps import Call

_CONFLICT_MARKER = re.compile(rb"^(<{7,}|>{7,}) ", re.MULTILINE)


def make(turn: Turn, s: Situation, step: Call) -> None:
    history, node, agent = s.history, s.node, s.recipe.staff.of(step.role)
    turn.confirm()
    g0.probe(turn)
    conflict = history.conflict if step.gate == "merge" else None
    start = conflict.marked if conflict else s.head
    builds = step.role.startswith("builder")
    place = _checkout_for(turn, start, builds)
    folder = CallFolder(turn.job(f"call-{history.length:04}-{step.role}"))
    patch = trees.patch(turn.repo, place.visible(start.base), place.visible(start.tree), "-p")
    artifacts = {name: turn.job(job) / "out" / name for name, job in history.artifacts.items()}
    folder.fill(packet_for(turn, s, step), patch, artifacts)
    if builds:
        write_atomically(turn.layout.folder(node.subject) / "package.md", folder.brief.read_bytes())
    started = ev.CallStarted(
        folder.job.name,
        step.role,
        step.gate,
        agent.executor,
        agent.model,
        node.contract,
        history.rounds,
        start,
        conflict.files if conflict else (),
    )
    turn.confirm()
    with budget.room_for_a_call(turn):
        turn.record(started, after=history.length)
    tampering.remember(turn, folder.job)
    turn.say(step.gate, _announcement(step, history.rounds + 1, agent.executor))
    variables = {
        "GDDC_ROLE": step.role,
        "GDDC_PACKET": str(folder.packet),
        "GDDC_OUT": str(folder.out),
    }
    argv = resolve_command(turn.layout.root, s.rules.executors[agent.executor].command)
    own: dict[Path, Access] = {
        place.path: "write" if builds else "read",
        folder.given: "read",
        folder.out: "write",
    }
    launch, seconds = Launch(argv, place.path, variables), s.rules.limits.agent_timeout_s
    ended = run_confined(turn, folder.job, launch, "agent", own, folder.brief, seconds)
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


def _checkout_for(turn: Turn, start: ev.Head, builds: bool) -> Checkout:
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
    ended, result = exit_of(folder.job), read_result(folder.out)
    trespass = tampering.found(turn, folder.job) if ended.how != "unstarted" else None
    builds = started.role.startswith("builder")
    place = workspace.builder_checkout(turn) if builds else workspace.reading_checkout(turn)
    mark, made = place.mark, None
    if builds and mark is None and ended.ran_its_course:
        ended = replace(ended, how="lost")  # its worktree was deleted, and its work with it
    elif builds and mark and ended.how != "unstarted":
        _collect_strays(turn, place, started.start, folder)
        made = _round(turn, s, started, place, ended, result)
    elif mark and place.snapshot(mark).tree != mark.tree:
        trespass = "its checkout"
    if trespass:
        result = replace(result, verdict=None)
    rows: list[ev.Event] = [
        ev.CallEnded(
            started.job,
            started.role,
            started.gate,
            started.executor,
            started.model,
            started.contract,
            started.round,
            ended.how,
            ended.code,
            ended.seconds,
            budget.priced(result, s.rules, started.model),
            artifacts_in(folder.out) if builds else (),
            "" if ended.ok else log_tail(folder.job),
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
    turn.record(*rows)
    if not builds:
        place.delete()
    elif mark:
        place.taken(made.head.tree if made else place.snapshot(mark).tree)
        head = made.head if made else started.start
        place.link(head.commit, turn.work.main, head.base)
    if ended.ran_its_course:
        turn.say(started.gate, _outcome(started, ended, result))


def _collect_strays(turn: Turn, place: Checkout, start: ev.Head, folder: CallFolder) -> None:
    """Receipt artifacts go to the receipt, even if the Builder wrote them beside its work."""
    for name in turn.node.receipt_artifacts:
        if is_plain_file(place.path / name) and not trees.entry(turn.repo, start.tree, name):
            remove(folder.out / name)
            copy_artifact(place.path / name, folder.out / name)
            remove(place.path / name)


def _round(
    turn: Turn, s: Situation, started: ev.CallStarted, place: Checkout, ended: Exit, result: Result
) -> ev.Round | None:
    start, mark = started.start, place.mark
    assert mark
    snapshot = place.snapshot(mark)
    changed = snapshot.tree != start.tree
    if not (ended.ok or changed) or (
        started.conflicts and not (ended.ok and _resolved(turn, started, snapshot.tree))
    ):
        return None
    commit = start.commit
    if changed:
        subject = f"{s.node.slug}: round {started.round + 1} ({started.role})"
        commit = turn.repo.commit(
            snapshot.tree, [commit], f"{subject}\n\n{indented(result.summary)}\n"
        )
    head = replace(head_at(turn, s, commit, start.base), faults=snapshot.faults)
    head = judged(turn, s, start, head, started.role, started.conflicts)
    completes = started.contract if ended.ok and not started.conflicts else ""
    return ev.Round(head, s.head.commit, started.role, completes, took_main=bool(started.conflicts))


def _resolved(turn: Turn, started: ev.CallStarted, tree: str) -> bool:
    """A conflict with no markers, as in a binary file, is not resolved by leaving it alone."""
    edits = {
        change.path: change.new for change in trees.changes(turn.repo, started.start.tree, tree)
    }
    return all(
        path in edits and not _CONFLICT_MARKER.search(trees.read(turn.repo, edits[path]))
        for path in started.conflicts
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
