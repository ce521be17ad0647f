"""Where every open node stands, read once for all the pages that are asked for meanwhile."""

from collections import Counter
from urllib.parse import quote

from gddc.state.query.activity import condition
from gddc.state.query.progress import ProgressReader
from gddc.state.query.project import Project
from gddc.views.agenda import items_among
from gddc.views.board import Card


def link_to(key: str, gate: str = "") -> str:
    return f"/node/{quote(key)}{f'?gate={gate}' if gate not in ('', 'human-review') else ''}"


class Overview:
    def __init__(self, project: Project) -> None:
        self.reader = ProgressReader(project)
        open_nodes = self.reader.of_open_nodes()
        self.cards = [Card(each, condition(project.layout, each)) for each in open_nodes]
        self.items = items_among(project, open_nodes)
        self.links = [link_to(item.node.key, item.gate) for item in self.items]
        self.building = [card for card in self.cards if card.stop.state == "building"]
        self.counts = Counter(card.stop.state for card in self.cards)
        self.counts["closed"] = len(project.plan.nodes) - len(open_nodes)

    @property
    def stopped(self) -> list[Card]:
        """The nodes that need their owner, and not for an answer that is listed."""
        listed = {item.node.key for item in self.items}
        return [
            card
            for card in self.cards
            if card.stop.state in ("waiting", "rejected", "rolled-back") or card.stop.questions
            if card.progress.node.key not in listed and card.stop.gate != "zones"
        ]
