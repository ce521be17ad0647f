"""The Decision Inbox: the one message that a node keeps for its owner."""

from pathlib import Path

from gddc.host.files import write_if_changed
from gddc.host.shipped import render
from gddc.state.decide.facts import Progress
from gddc.state.query.activity import condition
from gddc.state.query.probes import red_on_main
from gddc.state.query.project import Project
from gddc.views.cost import cost_of
from gddc.views.work import variant_line


def inbox_of(project: Project, progress: Progress) -> str:
    facts, history, layout = progress.facts, progress.history, project.layout
    calls = [call for unit in progress.units for call in unit.history.calls.ended]
    red = history.checks.last_red if history.attempt.parked else None
    log = layout.folder(facts.node.key) / "jobs" / red.job / "log" if red and red.job else None
    return render(
        "inbox.md",
        node=facts.node,
        risk=facts.recipe.risk,
        stop=condition(layout, progress),
        parked=history.attempt.parked,
        red=red,
        log=log and log.relative_to(layout.root),
        notes=[note for unit in progress.units for note in unit.history.answers.notes],
        replans=[c.result.summary for c in calls if c.role == "orchestrator" and c.result.summary],
        red_on_main=red_on_main(project, facts.node),
        variants=[variant_line(project, variant) for variant in facts.variants],
        released=history.release.released,
        cost=cost_of(calls),
    )


def inbox_file(project: Project, key: str) -> Path:
    return project.layout.folder(key) / "inbox.md"


def save_inbox(project: Project, progress: Progress) -> None:
    write_if_changed(inbox_file(project, progress.node.key), inbox_of(project, progress).encode())
