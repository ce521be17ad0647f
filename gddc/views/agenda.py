"""All that waits for a person's decision, with what they must see to make it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import get_args

from gddc.model.base import Frozen
from gddc.model.errors import GddcError
from gddc.model.plan import Gate, PlannedNode
from gddc.model.text import indented, one_line, plural, shortened
from gddc.state.decide import idle_builders
from gddc.state.decide.approvals import is_accepted
from gddc.state.decide.facts import Facts, Progress
from gddc.state.decide.gate import approval_of, approvals_among
from gddc.state.ledger.events import Answer
from gddc.state.query.documents import ProjectDocuments
from gddc.state.query.progress import ProgressReader
from gddc.state.query.project import Project
from gddc.state.query.riders import places_in_trains
from gddc.views import receipt


class Item(Frozen, gc=True):
    gate: Gate
    progress: Progress
    seen: str
    """Identifies the content that is shown, so that the answer cannot be about anything else."""
    unblocks: int

    @property
    def node(self) -> PlannedNode:
        return self.progress.node

    @property
    def is_receipt(self) -> bool:
        return self.gate == "human-review"

    @property
    def answers(self) -> tuple[Answer, ...]:
        stop, facts = self.progress.stop, self.progress.facts
        if not self.is_receipt:
            return ("accept", "block")
        if stop and stop.cause == "blocked":
            return ("accept", "retry") if self.node.type == "capability" else ("accept",)
        if stop is None or not stop.awaits_answer:
            return ("retry",)
        is_offered = {
            "accept": idle_builders.may_be_accepted(facts, stop),
            "retry": self.node.type == "capability",
        }
        return tuple(answer for answer in get_args(Answer) if is_offered.get(answer, True))

    @property
    def heading(self) -> str:
        if self.is_receipt and self.progress.cause == "parked":
            history = self.progress.history
            return "Question" if history.answers.questions or history.calls.is_blocked else "Park"
        own: dict[Gate, str] = {"zones": "Red zones", "human-review": "Receipt"}
        return own.get(self.gate) or approval_of(self.gate).heading


def agenda(project: Project, only: PlannedNode | None = None) -> list[Item]:
    return items_among(project, ProgressReader(project).of_open_nodes(), only)


def items_among(
    project: Project, open_nodes: list[Progress], only: PlannedNode | None = None
) -> list[Item]:
    """Lists the approvals, receipts and parks that wait for a person.

    What unblocks the most comes first, but the receipts of a train keep its order.
    Scenarios and plans are listed even while their node's dependencies are open.
    """
    behind = _open_descendants(open_nodes)
    items, zoned = [], defaultdict(list)
    for progress in open_nodes:
        node, facts, count = progress.node, progress.facts, behind[progress.node.key]
        if (only and node.key != only.key) or node.status == "deferred" or facts.history.main.final:
            continue
        if "g2" in facts.gates and facts.recipe.zones and not is_accepted(facts.zones):
            zoned[facts.recipe.zones].append(progress)
        items += [Item(gate, progress, seen, count) for gate, seen in _unapproved(project, facts)]
        is_parked = progress.cause == "parked" and node.type == "capability"
        if progress.cause == "receipt" or is_parked:
            items.append(Item("human-review", progress, facts.receipt, count))
    held = [
        Item("zones", nodes[0], zones, max(len(nodes), *(behind[n.node.key] + 1 for n in nodes)))
        for zones, nodes in zoned.items()
    ]
    listed, places = (
        sorted([*held, *items], key=lambda item: -item.unblocks),
        places_in_trains(project),
    )
    riding = [at for at, item in enumerate(listed) if item.is_receipt and item.node.key in places]
    in_order = sorted((listed[at] for at in riding), key=lambda item: places[item.node.key])
    for at, item in zip(riding, in_order, strict=True):
        listed[at] = item
    return listed


def _unapproved(project: Project, facts: Facts) -> Iterator[tuple[Gate, str]]:
    for gate, approval in approvals_among(facts.gates).items():
        try:
            seen = approval.subject(ProjectDocuments(project), facts)
        except GddcError:
            continue
        if not is_accepted(facts.history.answers.given.get((gate, seen))):
            yield gate, seen


def _open_descendants(open_nodes: list[Progress]) -> dict[str, int]:
    masks: dict[str, int] = defaultdict(int)
    counts = {}
    for bit, progress in enumerate(reversed(open_nodes)):
        mask = masks.pop(progress.node.key, 0)
        counts[progress.node.key] = mask.bit_count()
        for needed in progress.facts.open_dependencies:
            masks[needed] |= mask | 1 << bit
    return counts


def headline_of(item: Item) -> str:
    """What must stay in sight while a person answers."""
    facts, findings = item.progress.facts, item.progress.history.findings
    counts = {
        "ask": facts.asks,
        "flag": findings.flags,
        "question": facts.history.answers.questions,
    }
    parts = [item.node.key, shortened(item.node.title, 40)]
    if item.is_receipt:
        parts += (plural(len(found), noun) for noun, found in counts.items() if found)
        parts += [findings.proof.says] if findings.proof else []
    return " · ".join(parts)


def page_of(project: Project, item: Item) -> str:
    facts, node = item.progress.facts, item.node
    if item.is_receipt:
        text = receipt.as_text(receipt.receipt_of(project, item.progress), with_commands=False)
        if (parked := facts.history.attempt.parked) and not facts.history.calls.is_blocked:
            text += f"\nParked: {one_line(parked.reason)}\n{indented(parked.detail, '  ')}"
        return text
    if item.gate == "zones":
        lines = ["Work in these paths needs an approved plan, and gets the deepest checks:"]
        for zone in facts.rules.red_zones:
            reason = one_line(zone.reason) or "no reason given"
            lines.append(f"  {one_line(', '.join(zone.paths))}: {reason}")
        return "\n".join(lines)
    title = f"{node.key} · {one_line(node.title)}\nScope: {one_line(', '.join(node.patterns))}\n"
    return f"{title}\n{approval_of(item.gate).page(ProjectDocuments(project), facts)}"
