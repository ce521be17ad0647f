"""Each node's state, as a table and as JSON."""

from collections import Counter
from collections.abc import Sequence

from gddc.host.layout import Layout
from gddc.model.text import printable, shortened
from gddc.state.activity import condition
from gddc.state.situation import Standing
from gddc.state.steps import Stop
from gddc.views.summary import entries


def gate_states(standing: Standing, stop: Stop) -> dict[str, str]:
    s = standing.situation
    here = {"building": "running", "ready": "pending"}.get(stop.state, stop.state)
    return {
        gate: "passed"
        if standing.is_closed or standing.is_beyond(gate)
        else here
        if gate == stop.gate
        else "pending"
        for gate in (s.recipe.gates if standing.is_closed else s.gates)
    }


def as_json(layout: Layout, standings: Sequence[Standing]) -> dict[str, object]:
    nodes, stops = [], [condition(layout, standing) for standing in standings]
    causes = _causes(standings, stops)
    for standing, stop in zip(standings, stops, strict=True):
        node = standing.node
        at_review = stop.gate == "human-review" and stop.state in ("waiting", "rejected")
        nodes.append(
            {
                "graph": node.graph,
                "id": node.id,
                "state": stop.state,
                "waiting_on": stop.gate if stop.state == "waiting" else None,
                "reason": causes.get(node.key, stop.reason) or None,
                "gates": gate_states(standing, stop),
                "title": node.title,
                "color": standing.situation.recipe.risk.color,
                "command": stop.command or None,
                "receipt": standing.situation.receipt if at_review else None,
            }
        )
    return {"nodes": nodes}


def _causes(standings: Sequence[Standing], stops: Sequence[Stop]) -> dict[str, str]:
    """For each pending node: what it waits for, and the node at the far end that holds it."""
    holders: dict[str, str] = {}
    causes = {}
    for standing, stop in zip(standings, stops, strict=True):
        key, needs = standing.node.key, standing.situation.open_dependencies
        if stop.state != "pending":
            holders[key] = f"{key} is {stop.state}{f' at {stop.gate}' if stop.gate else ''}"
            continue
        holder = next((holders[needed] for needed in needs if needed in holders), "")
        holders |= {key: holder} if holder else {}
        causes[key] = f"{stop.reason}; {holder}" if holder else stop.reason
    return causes


def as_text(layout: Layout, standings: Sequence[Standing]) -> str:
    rows = [(standing.node, condition(layout, standing)) for standing in standings]
    causes = _causes(standings, [stop for _, stop in rows])
    width = max((len(node.key) for node, _ in rows), default=0)
    lines = []
    needs: dict[str, Stop] = {}
    for node, stop in sorted(rows, key=lambda row: row[0].graph):
        detail = stop.reason if stop.state in ("ready", "building", "deferred") else stop.gate or ""
        detail = causes[node.key] if stop.state == "pending" else detail
        title = shortened(node.title, 44)
        lines.append(f"{node.key:<{width}}  {stop.state:<11}  {title:<44}  {detail}".rstrip())
        if stop.state in ("waiting", "parked", "rejected", "rolled-back"):
            needs[node.key] = stop
    counts = Counter(stop.state for _, stop in rows)
    lines += [
        "",
        ", ".join(f"{count:,} {state}" for state, count in counts.most_common()) or "No nodes.",
    ]
    if needs:
        lines += ["", *entries(needs)]
    return printable("\n".join(lines))
