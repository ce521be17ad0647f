"""A node's plan of gates, in words or in the JSON that gdd prints."""

from gddc.compiler.zones import ZoneMap
from gddc.host import trees
from gddc.model.node import COLORS
from gddc.model.plan import PlannedNode
from gddc.model.text import printable
from gddc.state.query.progress import progress_of, with_history
from gddc.state.query.project import Project


def classification(project: Project, node: PlannedNode) -> dict[str, object]:
    node = with_history(project, progress_of(project, node)).node
    recipe, rules = project.plan.recipe(node), project.plan.rules(node)
    risk = recipe.risk
    touched, scope = _touched(project, node), project.plan.scope(node)
    variants = zip(node.variants, node.each_variant(), strict=True)
    return {
        "change": node.id,
        "color": risk.color,
        "lane": risk.lane,
        "reasons": _reasons(project, node),
        "g1": risk.g1,
        "features": node.features,
        "tests_first": risk.tests_first,
        "mutation": risk.mutation,
        "reviewer": risk.reviewer,
        "review": risk.review,
        "g4": risk.g4,
        "human_plan": risk.human_plan,
        "type": node.kind,
        "graph": node.graph,
        "title": node.title,
        "paths": node.patterns,
        "gates": recipe.gates,
        "builder": recipe.staff.builder.executor or None,
        "variants": [
            {"option": option or None, "branch": each.branch} for option, each in variants
        ],
        "touched": [printable(path) for path in touched],
        "out_of_scope": [printable(path) for path in touched if scope.objection(path)],
        "builder_session": "separate",
        "retries": rules.limits.builder_retries,
    }


def in_words(project: Project, node: PlannedNode) -> str:
    recipe = project.plan.recipe(node)
    builder = recipe.staff.builder.executor or "none yet; name one under [builder] in rules.toml"
    lines = [
        f"{node.key} is a {recipe.risk.color} {node.kind}.",
        *(f"  {reason}" for reason in _reasons(project, node)),
        f"Gates:   {', '.join(recipe.gates)}",
        f"Builder: {builder}",
        f"Next:    add its `acceptance_criteria`, then run `gddc launch {node.key}`",
    ]
    return "\n".join(lines)


def _reasons(project: Project, node: PlannedNode) -> list[str]:
    """Why it has its colour."""
    color, zones = project.plan.recipe(node).risk.color, ZoneMap(project.plan.rules(node).zones)
    shades = {text: zones.shade(text) for text in node.patterns}
    reasons = [f"{text} -> {shade.color} ({shade.reason})" for text, shade in shades.items()]
    colors = [shade.color for shade in shades.values()]
    if node.unbounded:
        reasons.append("no paths -> yellow (all that is neither red nor protected)")
        colors.append("yellow")
    if color != max(colors, key=COLORS.index):
        reasons.append(f"min_color -> {color}")
    return reasons


def _touched(project: Project, node: PlannedNode) -> list[str]:
    work = project.find_work_repo(node.graph)
    if work is None:
        return []
    paths: set[str] = set()
    for each in node.units:
        tip = work.repo.tip(each.branch)
        if tip and (base := work.repo.merge_base(work.main_tip(), tip)):
            paths |= {change.path for change in trees.changes(work.repo, base, tip)}
    return sorted(paths)
