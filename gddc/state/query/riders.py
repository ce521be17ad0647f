"""Reads the riders of every train from the ledger, and after that only what has changed."""

from collections import defaultdict
from collections.abc import Iterable

from gddc.model.base import digest
from gddc.model.plan import PlannedNode
from gddc.state.decide.facts import Facts
from gddc.state.decide.train.assembly import Train
from gddc.state.decide.train.riders import Rider, in_order, rider_of
from gddc.state.ledger import events as ev
from gddc.state.query.progress import ProgressReader
from gddc.state.query.project import Project


class RiderReader:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.facts: dict[str, Facts] = {}
        """Those of each open node that has ever joined."""
        self.trains: dict[str, dict[str, Rider]] = defaultdict(dict)
        self.blocked: set[str] = set()
        self.version = 0
        """It grows whenever a rider changes."""
        self.answers = 0
        """It grows whenever a person answers."""
        self._joined: dict[str, int] = {}
        self._followed: dict[str, int] = {}
        self._seen: int | None = None

    def refresh(self, also: Iterable[str] = ()) -> None:
        """Takes in the ledger's new rows. `also` are nodes whose branches may have moved."""
        ledger, seen = self._project.ledger, self._seen
        self._seen = ledger.last_id()
        news = [] if seen is None else ledger.between(seen, self._seen)
        kinds = {kind for _, kind in news}
        if seen is None or kinds & {ev.Joined, ev.Followed}:
            self._joined |= ledger.last_ids(ev.Joined, seen or 0)
            self._followed |= ledger.last_ids(ev.Followed, seen or 0)
        self.answers += ev.Answered in kinds
        changed = {*also, *(subject for subject, _ in news)}
        if closed := {subject for subject, kind in news if kind is ev.Closed}:
            changed |= {
                k for k, f in self.facts.items() if closed.intersection(f.open_dependencies)
            }
        if seen is None or ev.ROOT in {subject for subject, kind in news if kind is ev.Answered}:
            changed = set(self._joined)
        nodes = self._project.plan.nodes
        due = [nodes[key] for key in changed if key in self._joined and key in nodes]
        whole = ProgressReader(self._project) if seen is None else None
        for node in due:
            self._read(node, whole or ProgressReader(self._project, node))

    def _read(self, node: PlannedNode, reader: ProgressReader) -> None:
        if (work := self._project.find_work_repo(node.graph)) is None:
            return
        key = node.key
        self.version += 1
        self.facts.pop(key, None)
        self.trains[work.train].pop(key, None)
        self.blocked.discard(key)
        if not reader.is_closed(node):
            self.facts[key] = facts = reader.facts_of(node)
            if rider := rider_of(facts, self._joined[key], self._followed.get(key, 0)):
                self.trains[work.train][key] = rider
            elif facts.answer and facts.answer.answer == "block":
                self.blocked.add(key)


def places_in_trains(project: Project) -> dict[str, int]:
    """Each node's place in its train, from 1. One that is being retried keeps its own."""
    (reader := RiderReader(project)).refresh()
    places: dict[str, int] = {}
    for riders in reader.trains.values():
        aboard = (each for each in riders.values() if each.standing != "away" or each.is_retried)
        places |= {rider.key: at for at, rider in enumerate(in_order(aboard), 1)}
    return places


def swept_now(project: Project, train: Train) -> ev.Swept:
    """Names all that makes a waiting candidate worth checking again, which an answer does not."""
    ledger, graphs = project.ledger, project.plan.graphs.values()
    arrivals = [max(ledger.last_ids(kind).values(), default=0) for kind in (ev.Joined, ev.Cleared)]
    checks = [(graph.rules.g2, graph.rules.g3) for graph in graphs]
    return ev.Swept(digest(train.main.by_people, arrivals, checks))
