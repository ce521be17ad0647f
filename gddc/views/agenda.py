"""All that waits for a person's decision, with what they must see to make it."""

from collections import defaultdict

from gddc.host import trees
from gddc.host.plan_store import contract_of
from gddc.model.base import Frozen
from gddc.model.errors import GddcError
from gddc.model.plan import Gate, PlannedNode
from gddc.model.text import decode, indented, one_line, printable
from gddc.state.answers import scenarios_on_branch
from gddc.state.project import Project
from gddc.state.situation import Situation, Standing
from gddc.state.steps import Stop
from gddc.state.survey import Survey
from gddc.views import receipt


class Item(Frozen, gc=True):
    gate: Gate
    standing: Standing
    seen: str
    """Names what is shown, so that the answer cannot be about anything else."""
    unblocks: int

    @property
    def node(self) -> PlannedNode:
        return self.standing.node


def agenda(project: Project, only: PlannedNode | None = None) -> list[Item]:
    """What unblocks the most comes first, so a dependency comes before its dependents.

    Scenarios and plans are listed even while their node's dependencies are open.
    """
    survey = Survey(project)
    standings = [
        survey.standing(node) for node in project.plan.nodes.values() if not survey.is_closed(node)
    ]
    behind = _open_descendants(standings)
    items, zoned = [], defaultdict(list)
    for standing in standings:
        s, step, count = standing.situation, standing.step, behind[standing.node.key]
        if (only and s.node.key != only.key) or s.node.status == "deferred" or s.history.final:
            continue
        if "g2" in s.gates and s.recipe.zones and not _accepted(s.zones):
            zoned[s.recipe.zones].append(standing)
        if (
            "g1" in s.gates
            and (found := _scenarios(project, s))
            and not _accepted(s.history.answers.get(("g1", found)))
        ):
            items.append(Item("g1", standing, found, count))
        if (
            "plan" in s.gates
            and s.node.has_plan
            and not _accepted(s.history.answers.get(("plan", s.node.contract)))
        ):
            items.append(Item("plan", standing, s.node.contract, count))
        if isinstance(step, Stop) and step.awaits_answer:
            items.append(Item("human-review", standing, step.receipt, count))
    held = [
        Item("zones", nodes[0], zones, max(len(nodes), *(behind[n.node.key] + 1 for n in nodes)))
        for zones, nodes in zoned.items()
    ]
    return sorted([*held, *items], key=lambda item: -item.unblocks)


def _accepted(answer: object) -> bool:
    return getattr(answer, "answer", None) == "accept"


def _scenarios(project: Project, s: Situation) -> str | None:
    try:
        return scenarios_on_branch(project, s).digest if s.tip else None
    except GddcError:
        return None


def _open_descendants(standings: list[Standing]) -> dict[str, int]:
    masks: dict[str, int] = defaultdict(int)
    counts = {}
    for bit, standing in enumerate(reversed(standings)):
        mask = masks.pop(standing.node.key, 0)
        counts[standing.node.key] = mask.bit_count()
        for needed in standing.situation.open_dependencies:
            masks[needed] |= mask | 1 << bit
    return counts


def page_of(project: Project, item: Item) -> str:
    s, node = item.standing.situation, item.node
    if item.gate == "human-review":
        return receipt.as_text(receipt.receipt_of(project, item.standing), with_commands=False)
    if item.gate == "zones":
        zones = (
            f"  {one_line(', '.join(z.paths))}: {one_line(z.reason) or 'no reason given'}"
            for z in s.rules.red_zones
        )
        return "\n".join(
            ["Work in these paths needs an approved plan, and gets the deepest checks:", *zones]
        )
    title = f"{node.key} · {one_line(node.title)}\nScope: {one_line(', '.join(node.patterns))}\n"
    if item.gate == "plan":
        return f"{title}\n{indented(contract_of(project.layout, node).plan, '  ')}"
    repo, pages = project.work_repo(node.graph).repo, [title]
    for path in scenarios_on_branch(project, s).files:
        kind = "Hidden example" if path.startswith(f"{s.rules.acceptance.hidden}/") else "Scenario"
        text = decode(trees.read(repo, trees.entry(repo, s.tip or "", path)), "replace")
        pages.append(f"{kind}: {printable(path)}\n{indented(text, '  ')}\n")
    return "\n".join(pages)
