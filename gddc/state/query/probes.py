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
