"""Gives each node a branch of its own: `change/ID` if that is free, else `change/GRAPH_ID`.

The choice is recorded when the node is first opened, and then holds for good.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property

from msgspec.structs import replace

from gddc.model.base import digest
from gddc.model.node import ID, slug, stem_of
from gddc.model.plan import PlannedNode
from gddc.state.decide.history import History
from gddc.state.ledger.events import Opened, Round
from gddc.state.query.project import Project
from gddc.state.query.round_commits import ROUND, as_round
from gddc.state.query.work_repo import WorkRepo


class WorkNames:
    def __init__(self, project: Project, tip_of: Callable[[PlannedNode], str | None]) -> None:
        self._project, self._nodes, self._tip_of = project, project.plan.nodes, tip_of

    def named(self, node: PlannedNode, history: History) -> PlannedNode:
        if history.opened.contract or node.variant or node.type != "capability":
            name = history.opened.work_name
            return replace(node, work_name=name) if name else node
        work = self._project.find_work_repo(node.graph)
        if work is None:
            return node
        graph = node.graph
        graph = graph if ID.fullmatch(graph) else f"{slug(graph)}{digest(graph)[:4]}"
        other = replace(node, work_name=f"{graph}_{node.id}")
        return other if self._tips(other) or self._is_taken(work, node) else node

    def _tips(self, node: PlannedNode) -> list[str]:
        return [tip for each in node.units if (tip := self._tip_of(each))]

    def _is_taken(self, work: WorkRepo, node: PlannedNode) -> bool:
        stem, tips = stem_of(node.key), self._tips(node)
        rivals = (*self._project.namesakes[stem], *self._left_the_graph.get(stem, ()))
        return any(
            self._has_first_claim(work, rival, node, bool(tips))
            for rival in rivals
            if rival != node.key and not rival.startswith(f"{node.key}.v")
        ) or any(self._has_others_work(work, node, tip) for tip in tips)

    def _has_first_claim(
        self, work: WorkRepo, key: str, node: PlannedNode, branch_exists: bool
    ) -> bool:
        ledger, rival = self._project.ledger, self._nodes.get(key)
        opened = [row for _, row in ledger.of_kind(Opened, key)]
        slugs = {each.slug for each in node.units}
        if opened and opened[0].work_name:
            return False
        if rival is None:
            return branch_exists and key.partition("/")[2].replace(".v", "-v") in slugs
        its_work = self._project.find_work_repo(rival.graph)
        if rival.type != "capability" or not its_work or its_work.subject != work.subject:
            return False
        if slugs.isdisjoint(each.slug for each in rival.units):
            return False
        return branch_exists if rival.status == "complete" else bool(opened) or key < node.key

    @staticmethod
    def _has_others_work(work: WorkRepo, node: PlannedNode, tip: str) -> bool:
        """What git alone says, should the ledger be gone."""
        log = work.log()
        if log is None or tip == log.tip:
            return False
        own = {each.subject for each in node.units}
        commits = work.repo.commits("--first-parent", f"--grep=^{ROUND}:", f"{log.tip}..{tip}")
        owners = {made.owner for made in map(as_round, commits) if made}
        landed = (key for key in log.landings if key.partition("/")[2] == node.id)
        return bool((owners or set(landed)) - own)

    @cached_property
    def _left_the_graph(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for subject in self._project.ledger.subjects(Round) - self._nodes.keys():
            found[stem_of(subject)].append(subject)
        return found
