"""Each node's state, as a table and as JSON."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from gddc.model.plan import PlannedNode
from gddc.model.text import plural, printable, shortened, some
from gddc.state.decide.facts import Progress
from gddc.state.decide.stops import Stop
from gddc.state.query.activity import condition
from gddc.state.query.loose_ends import Unowned, edited_since_closing
from gddc.state.query.project import Project
from gddc.views.summary import entries

if TYPE_CHECKING:
    from gddc.views.running import Running

_EDITED = "its text is no longer what landed"


def gate_states(progress: Progress, stop: Stop) -> dict[str, str]:
    facts = progress.facts
    here = {"building": "running", "ready": "pending"}.get(stop.state, stop.state)
    return {
        gate: "passed"
        if progress.is_closed or progress.is_beyond(gate)
        else here
        if gate == stop.gate
        else "pending"
        for gate in (facts.recipe.gates if progress.is_closed else facts.gates)
    }


def _stops(project: Project, all_progress: Sequence[Progress]) -> list[Stop]:
    edited = edited_since_closing(project, (each.node for each in all_progress if each.is_closed))
    return [
        Stop("closed", reason=_EDITED)
        if each.node.key in edited
        else condition(project.layout, each)
        for each in all_progress
    ]


def _running(project: Project, node: PlannedNode, stop: Stop, for_agent: bool) -> list["Running"]:
    if stop.state != "building":
        return []
    from gddc.views.running import running_jobs

    return running_jobs(project, node, for_agent=for_agent)


def as_json(
    project: Project,
    all_progress: Sequence[Progress],
    unowned: Sequence[Unowned],
    *,
    for_agent: bool,
) -> dict[str, object]:
    nodes, stops = [], _stops(project, all_progress)
    causes = _causes(all_progress, stops)
    for progress, stop in zip(all_progress, stops, strict=True):
        node = progress.node
        at_review = stop.gate == "human-review" and stop.state in ("waiting", "rejected")
        nodes.append(
            {
                "graph": node.graph,
                "id": node.id,
                "state": stop.state,
                "waiting_on": stop.gate if stop.state == "waiting" else None,
                "reason": causes.get(node.key, stop.reason) or None,
                "gates": gate_states(progress, stop),
                "title": node.title,
                "color": progress.facts.recipe.risk.color,
                "command": stop.command or None,
                "receipt": progress.facts.receipt if at_review else None,
                "running": _running(project, node, stop, for_agent),
            }
        )
    return {"nodes": nodes, "unowned": unowned}


def _causes(all_progress: Sequence[Progress], stops: Sequence[Stop]) -> dict[str, str]:
    """For each pending node: what it waits for, and the node at the far end that holds it."""
    holders: dict[str, str] = {}
    causes = {}
    for progress, stop in zip(all_progress, stops, strict=True):
        key, needs = progress.node.key, progress.facts.open_dependencies
        if stop.state != "pending":
            holders[key] = f"{key} is {stop.state}{f' at {stop.gate}' if stop.gate else ''}"
            continue
        holder = next((holders[needed] for needed in needs if needed in holders), "")
        holders |= {key: holder} if holder else {}
        causes[key] = f"{stop.reason}; {holder}" if holder else stop.reason
    return causes


def as_text(
    project: Project,
    all_progress: Sequence[Progress],
    unowned: Sequence[Unowned],
    *,
    for_agent: bool,
) -> str:
    rows = list(
        zip((each.node for each in all_progress), _stops(project, all_progress), strict=True)
    )
    causes = _causes(all_progress, [stop for _, stop in rows])
    width = max((len(node.key) for node, _ in rows), default=0)
    lines = []
    needs: dict[str, Stop] = {}
    for node, stop in sorted(rows, key=lambda row: row[0].graph):
        tells = stop.state in ("ready", "building", "deferred", "closed")
        detail = stop.reason if tells else stop.gate or ""
        detail = causes[node.key] if stop.state == "pending" else detail
        title = shortened(node.title, 44)
        lines.append(f"{node.key:<{width}}  {stop.state:<11}  {title:<44}  {detail}".rstrip())
        lines += [f"    {job.line}" for job in _running(project, node, stop, for_agent)]
        if stop.state in ("waiting", "parked", "rejected", "rolled-back"):
            needs[node.key] = stop
    counts = Counter(stop.state for _, stop in rows)
    lines += [
        "",
        ", ".join(f"{count:,} {state}" for state, count in counts.most_common()) or "No nodes.",
    ]
    if needs:
        lines += ["", *entries(needs)]
    if edited := [node.key for node, stop in rows if stop.reason == _EDITED]:
        lines += [
            "",
            f"Closed, and edited since: {some(edited)}. Nothing builds the new text.",
            "    Give new work a new id. If the edit needs none, run: gddc sync",
        ]
    if unowned:
        lines += ["", *map(_unowned_line, unowned)]
        lines.append("    To take one over: gddc submit NODE --ref BRANCH. To drop it, delete it.")
    return printable("\n".join(lines))


def _unowned_line(work: Unowned) -> str:
    also = f", and in {work.worktree}" if work.worktree else ""
    return (
        f"{work.node} has left the graph. The work of its {plural(work.calls, 'call')} is on "
        f"{work.branch}{also}."
    )
