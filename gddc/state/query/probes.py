"""What g0 found when it ran a graph's checks on main."""

from gddc.model.base import digest
from gddc.model.node import Check
from gddc.model.plan import PlannedNode
from gddc.model.rules import Rules
from gddc.state.ledger.events import Probed
from gddc.state.query.project import Project


def probe_key(rules: Rules, check: Check) -> str:
    return digest(check.command, rules.main_branch, rules.worktree, rules.sandbox)


def probes_of(project: Project, graph: str) -> dict[str, Probed]:
    return {probe.key: probe for _, probe in project.ledger.of_kind(Probed, graph)}


def red_on_main(project: Project, node: PlannedNode) -> tuple[str, ...]:
    probes, rules = probes_of(project, node.graph), project.plan.rules(node)
    found = ((check, probes.get(probe_key(rules, check))) for check in project.plan.recipe(node).g2)
    return tuple(check.name for check, probe in found if probe and not probe.ok)


def note_green(project: Project, node: PlannedNode, check: Check) -> None:
    key = probe_key(project.plan.rules(node), check)
    if not ((known := probes_of(project, node.graph).get(key)) and known.ok):
        project.ledger.append(node.graph, Probed(key, check.name, True))


def was_ever_green(project: Project, node: PlannedNode, check: Check) -> bool:
    """Whether gddc has seen it pass on main, or on work that then landed."""
    probe = probes_of(project, node.graph).get(probe_key(project.plan.rules(node), check))
    landed = "subject IN (SELECT subject FROM events WHERE kind = 'Landed')"
    return bool(probe and probe.ok) or _has_run(
        project, check, f"json_extract(data, '$.ok') AND {landed}"
    )


def has_passed(project: Project, key: str) -> bool:
    """Whether the check with this key is known to be green, for any node or for none."""
    query = (
        "SELECT 1 FROM events WHERE kind IN ('PassedOnBase', 'Checked') AND instr(data, ?) "
        "AND coalesce(json_extract(data, '$.ok'), 1) LIMIT 1"
    )
    return bool(project.ledger.select(query, [f'"key":"{key}"']))


def has_flaked(project: Project, check: Check) -> bool:
    return _has_run(project, check, "json_extract(data, '$.flaked')")


def _has_run(project: Project, check: Check, how: str) -> bool:
    query = "SELECT 1 FROM events WHERE kind = 'Checked' AND json_extract(data, '$.command') = ?"
    return bool(project.ledger.select(f"{query} AND {how} LIMIT 1", [check.command]))
