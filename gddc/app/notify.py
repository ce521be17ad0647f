"""Tells the owner, once, of each thing that newly needs a person."""

import os
import re
import subprocess
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress

from msgspec.structs import replace

from gddc.host import plan_store
from gddc.host.files import read_if_there, write_atomically
from gddc.host.layout import Layout
from gddc.host.locks import LockKind
from gddc.host.revisions import read_revisions
from gddc.host.sources import surroundings
from gddc.model.base import digest
from gddc.model.errors import GddcError
from gddc.model.plan import Plan
from gddc.model.text import one_line, printable
from gddc.state.decide.facts import Progress
from gddc.state.decide.stops import Stop
from gddc.state.ledger.events import ROOT, Notified
from gddc.state.query.project import Project
from gddc.state.query.root_repo import RootRepo
from gddc.views.summary import entries
lazy from gddc.compiler.pipeline import compile_sources

_SECONDS = 60
_MOST_ENTRIES = 20


class NoticeError(GddcError):
    pass


def notify(project: Project, all_progress: Sequence[Progress], stops: Mapping[str, Stop]) -> None:
    """What a failed command was to say is said again at the next tick."""
    if not any(graph.rules.notify.command for graph in project.plan.graphs.values()):
        return
    with project.layout.locks.wait_for(LockKind.NOTIFY):
        rows = [row for _, row in project.ledger.of_kind(Notified, ROOT)]
        told, told_of = {row.node: row.need for row in rows}, {q for r in rows for q in r.questions}
        news: dict[str, dict[Notified, Stop]] = defaultdict(dict)
        for progress in all_progress:
            facts, stop = progress.facts, stops[progress.node.key]
            command = facts.rules.notify.command
            if command and (stop.questions or stop.state in ("waiting", "parked", "rolled-back")):
                error = [_kind(stop.reason)] if stop.cause in ("error", "not-ready") else []
                attempt = facts.history.attempt.number
                need = digest(
                    stop.state, stop.gate, facts.receipt, attempt, *error, *stop.questions
                )
                if told.get(facts.node.key) != need:
                    asked = {text: digest(facts.node.key, text, attempt) for text in stop.questions}
                    fresh = tuple(text for text, name in asked.items() if name not in told_of)
                    row = Notified(facts.node.key, need, tuple(asked.values()))
                    news[command][row] = replace(stop, questions=fresh)
        for command, new in news.items():
            lines = entries({row.node: stop for row, stop in new.items()}, _MOST_ENTRIES)
            _run(project.layout, command, printable("\n".join(lines)))
            project.ledger.append(ROOT, *new)


def notify_of_tick(layout: Layout, graphs: Sequence[str], commands: set[str], cause: str) -> None:
    """Tells once of what keeps the ticks from going on. An empty cause means that they go on.

    It does without the ledger, which may be the cause.
    """
    told = layout.cache / f"told-{digest(sorted(graphs))[:12]}"
    kind = _kind(cause).encode()
    if not cause:
        told.unlink(missing_ok=True)
    elif commands and read_if_there(told) != kind:
        for command in sorted(commands):
            _run(layout, command, printable(f"The heartbeat in {layout.root} failed: {cause}"))
        layout.make_state()
        write_atomically(told, kind)


def _kind(cause: str) -> str:
    """The cause without its times, ports and commits, which differ at each tick and are no news."""
    return re.sub(r"\w*\d\w*", "", cause.partition("\n")[0])


def _run(layout: Layout, command: str, message: str) -> None:
    """Runs the owner's own command, unconfined. The message is never part of the command."""
    env = os.environ | {"GDDC_MESSAGE": message[:30_000]}
    try:
        done = subprocess.run(
            ["/bin/sh", "-c", command],
            cwd=layout.root,
            env=env,
            input=f"{message}\n".encode(),
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise NoticeError(f"[notify] command did not end within {_SECONDS} s") from None
    if done.returncode:
        raise NoticeError(f"[notify] command exited with {done.returncode}: {one_line(command)}")


def commands_of_main(layout: Layout) -> set[str]:
    """The notify commands of main's rules, or else of the last plan that compiled."""
    last = plan_store.last_compiled(layout)
    with suppress(GddcError):
        root = (last and Project(layout, last).root_repo) or RootRepo(layout.root, None)
        [sources] = read_revisions(root.repo, [root.ruling()[1]], surroundings(layout.root))
        committed = compile_sources(sources)
        if (commands := commands_in(committed.draft)) or committed.plan:
            return commands
    return commands_in(last) if last else set()


def commands_in(plan: Plan) -> set[str]:
    rules = [graph.rules for graph in plan.graphs.values()] or [plan.root_rules]
    return {each.notify.command for each in rules} - {""}
