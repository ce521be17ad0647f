"""Tells the owner, once, of each thing that newly needs a person."""

import os
import subprocess
from collections import defaultdict
from collections.abc import Sequence

from gddc.host import locks
from gddc.model.base import digest
from gddc.model.errors import GddcError
from gddc.model.text import one_line, printable
from gddc.state.activity import condition
from gddc.state.events import ROOT, Notified
from gddc.state.project import Project
from gddc.state.situation import Standing
from gddc.state.steps import Stop
from gddc.views.summary import entries

_SECONDS = 60
_MOST_ENTRIES = 20


def notify(project: Project, standings: Sequence[Standing]) -> None:
    """What a failed command was to say is said again at the next tick."""
    with locks.wait_for([project.layout.lock("root", "notify")]):
        told = {row.node: row.need for _, row in project.ledger.of_kind(Notified, ROOT)}
        news: dict[str, dict[Notified, Stop]] = defaultdict(dict)
        for standing in standings:
            command, stop = (
                standing.situation.rules.notify.command,
                condition(project.layout, standing),
            )
            if command and stop.state in ("waiting", "parked", "rolled-back"):
                history = standing.history
                need = digest(stop.state, stop.gate, standing.situation.receipt, history.attempts)
                if told.get(standing.node.key) != need:
                    news[command][Notified(standing.node.key, need)] = stop
        for command, stops in news.items():
            message = printable(
                "\n".join(entries({row.node: stop for row, stop in stops.items()}, _MOST_ENTRIES))
            )
            _run(project, command, message)
            project.ledger.append(ROOT, *stops)


def _run(project: Project, command: str, message: str) -> None:
    """It is the owner's own command, so it is not confined. The text is never part of it."""
    env = os.environ | {"GDDC_MESSAGE": message[:30_000]}
    try:
        done = subprocess.run(
            ["/bin/sh", "-c", command],
            cwd=project.layout.root,
            env=env,
            input=f"{message}\n".encode(),
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise GddcError(f"[notify] command did not end within {_SECONDS} s") from None
    if done.returncode:
        raise GddcError(f"[notify] command exited with {done.returncode}: {one_line(command)}")
