"""What a revision does to the plan: the `terraform plan` of agent work."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Set

import msgspec
from msgspec.structs import replace

from gddc.backends.changes import Change, Section, commands, grouped, weakens
from gddc.backends.compare_rules import compare_rules
from gddc.model.base import Frozen
from gddc.model.node import COLORS, Contract
from gddc.model.patterns import contains, overlaps
from gddc.model.plan import Plan, PlannedNode, Recipe


class Revision(Frozen):
    plan: Plan
    contracts: Mapping[str, bytes]
    closed: Set[str]
    """Nodes that are closed, whatever their `status` says."""

    def contract(self, key: str) -> Contract:
        return msgspec.json.decode(self.contracts[key], type=Contract)

    def is_closed(self, key: str) -> bool:
        node = self.plan.nodes.get(key)
        if node and node.type == "constraint" and node.status == "pending":
            return all(map(self.is_closed, node.depends_on))
        return key in self.closed or bool(node and node.status == "complete")

    def is_runnable(self, key: str) -> bool:
        node = self.plan.nodes.get(key)
        if not node or node.type != "capability" or node.status != "pending":
            return False
        return key not in self.closed and all(map(self.is_closed, node.depends_on))


def compare(
    old: Revision, new: Revision, invested: Callable[[str], str], templates: list[str]
) -> list[Change]:
    """Lists the changes. `invested` describes a node's work; `templates` are changed briefs."""
    was = _counterparts(old.plan, new.plan)
    found: list[tuple[str, Change]] = [
        ("briefs", weakens("brief-changed", "the template {} changes", path, rank=8))
        for path in templates
    ]
    for name, graph in new.plan.graphs.items():
        # A new graph is compared with the root's rules, which its own may loosen.
        before = old.plan.graphs.get(name) or replace(graph, rules=old.plan.root_rules)
        found += [(name, change) for change in compare_rules(before, graph)]
    for key, node in new.plan.nodes.items():
        if key in was:
            changes = _edited(old, new, old.plan.nodes[was[key]], node, was)
        else:
            changes = _added(new, node)
        found += [(key, change) for change in changes]
        if new.is_runnable(key) and not (was.get(key) == key and old.is_runnable(key)):
            found.append((key, Change("runnable", "runnable", "can start")))
    renamed = {before: key for key, before in was.items()}
    for key, node in old.plan.nodes.items():
        if key not in renamed:
            found.append((key, Change("nodes", "node-removed", "is removed: {}", (node.title,))))
        is_kept = key in new.plan.nodes and new.plan.nodes[key].contract == node.contract
        is_voided = not (is_kept or old.is_closed(key) or new.is_closed(key))
        if is_voided and (work := invested(key)):
            fate = "is rebuilt, on top of" if key in new.plan.nodes else "leaves behind"
            found.append((key, Change("voided", "work-voided", f"{fate} {{}}", (work,))))
        elif renamed.get(key, key) != key and key in old.closed and not new.is_closed(renamed[key]):
            wording = "is closed, and would be built again as {}"
            found.append((key, Change("voided", "work-voided", wording, (renamed[key],))))
    return grouped(found)


def _counterparts(old: Plan, new: Plan) -> dict[str, str]:
    """Maps each new node to its old key. A removed node with just one lookalike was renamed."""
    was = {key: key for key in new.nodes if key in old.nodes}
    for trait in ("file", "wording", "title"):
        taken = set(was.values())
        alike: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
        for side, (nodes, matched) in enumerate(((old.nodes, taken), (new.nodes, was))):
            for key in nodes.keys() - matched:
                alike[getattr(nodes[key], trait)][side].append(key)
        was |= {come[0]: gone[0] for gone, come in alike.values() if len(gone) == len(come) == 1}
    return was


def _added(new: Revision, node: PlannedNode) -> Iterator[Change]:
    color = new.plan.recipe(node).risk.color if node.type == "capability" else node.type
    state = "" if node.status == "pending" else f", {node.status}"
    scope = ", ".join(node.patterns) or "anything that is neither red nor protected"
    wording = f"is added ({color}{state}): {{}}"
    if node.type == "capability":
        yield Change("nodes", "node-added", wording + ", in {}", (node.title, scope))
    else:
        yield Change("nodes", "node-added", wording, (node.title,))
    yield from map(_edge_added, node.depends_on)
    yield from commands("the check", {}, _check_commands(node), guard=True)


def _edge_added(needed: str) -> Change:
    return Change("nodes", "edge-added", "now waits for {}", (needed,), rank=6)


def _check_commands(node: PlannedNode) -> dict[str, str]:
    return {check.name: check.command for check in node.checks}


def _edited(
    old: Revision, new: Revision, before: PlannedNode, node: PlannedNode, was: dict[str, str]
) -> Iterator[Change]:
    if before.key != node.key:
        yield Change("nodes", "node-renamed", "is renamed from {}", (before.key,))
    if before.status != node.status:
        wording = f"its status goes from {before.status} to {node.status}"
        was_done = before.status == "complete" or node.key in new.closed
        if node.status in ("complete", "provisional") and not was_done:
            yield weakens("status-changed", f"{wording}, past its gates", rank=2)
        else:
            yield Change("nodes", "status-changed", wording)
    if not (old.is_closed(before.key) and new.is_closed(node.key)):
        yield from _risk(old, new, before, node)
    if before.closes != node.closes:
        yield Change("nodes", "issue-changed", "now closes {}", (node.closes or "no issue",))
    if before.checks != node.checks:
        yield from commands("the check", _check_commands(before), _check_commands(node), guard=True)
    if before.patterns != node.patterns or before.unbounded != node.unbounded:
        yield from _scope(old, new, before, node)
    if before.contract != node.contract:
        edges = {was.get(key, key): key for key in node.depends_on}
        yield from (
            _edge_added(key) for then, key in edges.items() if then not in before.depends_on
        )
        for key in before.depends_on:
            if key not in edges:
                section: Section = "nodes" if old.is_closed(key) else "guards"
                yield Change(section, "edge-removed", "no longer waits for {}", (key,), rank=6)
        yield from _contract_changes(old.contract(before.key), new.contract(node.key))


def _risk(old: Revision, new: Revision, before: PlannedNode, node: PlannedNode) -> Iterator[Change]:
    then, now = old.plan.recipe(before), new.plan.recipe(node)
    if then == now:
        return
    if then.risk.color != now.risk.color and node.type == "capability":
        is_lower = COLORS.index(now.risk.color) < COLORS.index(then.risk.color)
        wording = f"goes from {then.risk.color} to {now.risk.color}"
        yield Change("guards" if is_lower else "risk", "color-changed", wording, rank=3)
    had, has = _safeguards(then), _safeguards(now)
    if lost := [gate for gate in had if gate not in has]:
        yield weakens("gates-lost", f"loses {', '.join(lost)}", rank=3)
    if gained := [gate for gate in has if gate not in had]:
        yield Change("risk", "gates-gained", f"gains {', '.join(gained)}")
    if (builder := now.staff.builder.executor) != then.staff.builder.executor:
        yield Change("risk", "builder-changed", "is built by {}", (builder or "no one",))


def _safeguards(recipe: Recipe) -> list[str]:
    further = {
        "mutation checks": recipe.risk.mutation,
        "the deep review": recipe.risk.review == "deep",
    }
    return [*recipe.gates, *(name for name, applies in further.items() if applies)]


def _scope(
    old: Revision, new: Revision, before: PlannedNode, node: PlannedNode
) -> Iterator[Change]:
    zones = (*old.plan.rules(before).red_zones, *new.plan.rules(node).red_zones)
    is_red = new.plan.recipe(node).risk.color == "red"
    red = [path for zone in zones for path in zone.paths] if is_red else []
    if node.unbounded and not before.unbounded:
        wording = "loses its `paths`, and may change all that is neither red nor protected"
        yield weakens("scope-widened", wording, rank=1)
    for text in node.patterns:
        zone = next((path for path in red if _reaches(text, path)), None)
        if contains(before.patterns, text) or (before.unbounded and not zone):
            if text not in before.patterns:
                yield Change("contracts", "scope-narrowed", "its scope now names {}", (text,))
        elif zone:
            wording = "its scope widens to {}, into the red zone {}"
            yield weakens("scope-widened", wording, text, zone, rank=0)
        else:
            yield weakens("scope-widened", "its scope widens to {}", text, rank=4)
    for text in before.patterns:
        if not contains(node.patterns, text) and not node.unbounded:
            yield Change("contracts", "scope-narrowed", "its scope loses {}", (text,))


def _reaches(text: str, zone: str) -> bool:
    """Whether a pattern takes a zone's colour. It must lie inside one that starts with `**`."""
    return contains([zone], text) or (overlaps(zone, text) and not zone.startswith("**"))


def _demands(contract: Contract) -> dict[str, list[str]]:
    return {
        "criterion": [criterion.text for criterion in contract.criteria],
        "constraint": [*contract.constraints, *contract.inherited_constraints],
        "artifact": list(contract.required_artifacts),
    }


def _contract_changes(old: Contract, new: Contract) -> Iterator[Change]:
    then, now = _demands(old), _demands(new)
    for noun in then:
        kept = set(then[noun]) & set(now[noun])
        gone, come = ([text for text in side[noun] if text not in kept] for side in (then, now))
        for pair in zip(gone, come, strict=False):
            yield Change("contracts", f"{noun}-changed", f"the {noun} {{}} becomes {{}}", pair)
        for text in gone[len(come) :]:
            yield weakens(f"{noun}-removed", f"loses the {noun} {{}}", text)
        for text in come[len(gone) :]:
            yield Change("contracts", f"{noun}-added", f"gains the {noun} {{}}", (text,))
    for key in ("title", "type", "kind", "why", "goal", "context", "plan", "variants"):
        if (value := getattr(new, key)) != getattr(old, key):
            shown = (", ".join(value) if isinstance(value, tuple) else value) or "empty"
            yield Change("contracts", "text-changed", f"its {key} becomes {{}}", (shown,), rank=6)
