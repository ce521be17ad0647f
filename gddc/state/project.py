"""A root with its plan, its ledger and its work repos."""

from gddc.host.layout import Layout
from gddc.host.repo import NoRepoError
from gddc.model.errors import UsageError
from gddc.model.plan import Plan, PlannedNode
from gddc.model.text import nearest, some
from gddc.state.ledger import Ledger
from gddc.state.work_repo import WorkRepo


class Project:
    def __init__(self, layout: Layout, plan: Plan) -> None:
        self.layout, self.plan = layout, plan
        self.ledger = Ledger(layout)
        self._repos: dict[tuple[object, ...], WorkRepo | str] = {}

    def work_repo(self, graph: str) -> WorkRepo:
        planned = self.plan.graphs[graph]
        rules = planned.rules
        key = (planned.repo, rules.main_branch, rules.parallel.folder, rules.merge, rules.github)
        if key not in self._repos:
            try:
                self._repos[key] = WorkRepo(self.layout, planned)
            except NoRepoError as error:
                self._repos[key] = str(error)
        if isinstance(found := self._repos[key], str):
            raise NoRepoError(found)
        return found

    def find_work_repo(self, graph: str) -> WorkRepo | None:
        try:
            return self.work_repo(graph)
        except NoRepoError:
            return None


def find_node(plan: Plan, name: str) -> PlannedNode:
    """The node called `GRAPH/ID`, or `ID` where that is unique."""
    found = (
        [plan.nodes[name]]
        if name in plan.nodes
        else [n for n in plan.nodes.values() if n.id == name]
    )
    if len(found) > 1:
        raise UsageError(f"`{name}` could be {some([node.key for node in found])}. Name its graph.")
    if not found:
        guess = nearest(
            name, plan.nodes if "/" in name else {n.id for n in plan.nodes.values()}, 0.6
        )
        hint = f"Did you mean `{guess}`?" if guess else "`gddc status` lists the nodes."
        raise UsageError(f"there is no node `{name}`. {hint}")
    return found[0]
