"""Each node's state, as a table and as JSON."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from gddc.model.base import Frozen
from gddc.model.text import plural, printable, shortened, some
from gddc.state.decide.facts import Progress
from gddc.state.decide.stops import Stop
from gddc.state.query.activity import condition
from gddc.state.query.loose_ends import Unowned, edited_since_closing
from gddc.state.query.project import Project
from gddc.state.query.riders import places_in_trains
from gddc.views.summary import entries

if TYPE_CHECKING:
    from gddc.views.running import Running

_NEEDS_A_PERSON = ("waiting", "parked", "rejected", "rolled-back")


class Row(Frozen, gc=True):
    """What `gddc status` says about one node."""

    progress: Progress
    stop: Stop
    reason: str
    """The stop's reason. A pending node's also names the node at the far end that holds it."""
    is_edited: bool
    """Whether it is closed, and its text has changed since."""
    running: Sequence[Running]
    place: int | None
    """Its place in its repo's train, from 1."""

    @property
    def needs(self) -> tuple[str, ...]:
        """The nodes in the train that must land before it, as far as is known."""
        facts, held = self.progress.facts, self.progress.history.seat.held
        return tuple(dict.fromkeys((*facts.open_dependencies, *(held.needs if held else ()))))


def rows_of(project: Project, shown: Sequence[Progress], *, for_agent: bool) -> list[Row]:
    """A row for each of these nodes, which must come in plan order."""
    edited = edited_since_closing(project, (each.node for each in shown if each.is_closed))
    holders: dict[str, str] = {}
    places = places_in_trains(project) if any(p.history.seat.has_place for p in shown) else {}
    rows = []
    for progress in shown:
        key, stop = progress.node.key, condition(project.layout, progress)
        reason = "its text is no longer what landed" if key in edited else stop.reason
        if stop.state != "pending":
            holders[key] = f"{key} is {stop.state}{f' at {stop.gate}' if stop.gate else ''}"
        elif holder := next(filter(None, map(holders.get, progress.facts.open_dependencies)), ""):
            holders[key], reason = holder, f"{reason}; {holder}"
        running = []
        if stop.state == "building":
            from gddc.views.running import running_jobs

            running = running_jobs(project, progress.node, for_agent=for_agent)
        rows.append(Row(progress, stop, reason, key in edited, running, places.get(key)))
    return rows


def gate_states(progress: Progress, stop: Stop) -> dict[str, str]:
    """The state of each of a node's gates, in their order."""
    if progress.is_closed:
        return dict.fromkeys(progress.facts.recipe.gates, "passed")
    here = {"building": "running", "ready": "pending"}.get(stop.state, stop.state)
    return {
        gate: "passed" if progress.is_beyond(gate) else here if gate == stop.gate else "pending"
        for gate in progress.facts.gates
    }


def as_json(rows: Sequence[Row], unowned: Sequence[Unowned]) -> dict[str, object]:
    return {"nodes": [_row_as_json(row) for row in rows], "unowned": unowned}


def _row_as_json(row: Row) -> dict[str, object]:
    node, facts, stop = row.progress.node, row.progress.facts, row.stop
    at_review = stop.gate == "human-review" and stop.state in ("waiting", "rejected")
    return {
        "graph": node.graph,
        "id": node.id,
        "state": stop.state,
        "waiting_on": stop.gate if stop.state == "waiting" else None,
        "reason": row.reason or None,
        "gates": gate_states(row.progress, stop),
        "title": node.title,
        "color": facts.recipe.risk.color,
        "command": stop.command or None,
        "receipt": facts.receipt if at_review else None,
        "running": row.running,
        "questions": stop.questions,
        "train": {"place": row.place, "needs": row.needs} if row.place else None,
    }


def as_text(rows: Sequence[Row], unowned: Sequence[Unowned]) -> str:
    width = max((len(row.progress.node.key) for row in rows), default=0)
    lines = []
    needs: dict[str, Stop] = {}
    for row in sorted(rows, key=lambda row: row.progress.node.graph):
        node, stop, detail = row.progress.node, row.stop, row.reason
        if stop.state in _NEEDS_A_PERSON:  # its reason comes below the table
            needs[node.key], detail = stop, stop.gate or ""
        elif stop.questions:
            needs[node.key] = stop
        if row.place:
            needed = f", needs {some(row.needs)}" * bool(row.needs and stop.state != "pending")
            detail += f" (train {row.place}{needed})"
        title = shortened(node.title, 44)
        lines.append(f"{node.key:<{width}}  {stop.state:<11}  {title:<44}  {detail}".rstrip())
        lines += [f"    {job.line}" for job in row.running]
    counts = Counter(row.stop.state for row in rows).most_common()
    lines += ["", ", ".join(f"{count:,} {state}" for state, count in counts) or "No nodes."]
    if needs:
        lines += ["", *entries(needs)]
    if edited := [row.progress.node.key for row in rows if row.is_edited]:
        lines += ["", f"Closed, and edited since: {some(edited)}. Nothing builds the new text."]
        lines.append("    Give new work a new id. If the edit needs none, run: gddc sync")
    if unowned:
        lines += ["", *map(_unowned_line, unowned)]
        lines.append("    To take one over: gddc submit NODE --ref BRANCH. To drop it, delete it.")
    return printable("\n".join(lines))


def _unowned_line(work: Unowned) -> str:
    also = f", and in {work.worktree}" if work.worktree else ""
    calls = plural(work.calls, "call")
    return f"{work.node} has left the graph. The work of its {calls} is on {work.branch}{also}."
