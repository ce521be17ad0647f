"""A root with its plan, its ledger and its work repos."""

from collections import defaultdict
from functools import cached_property

from gddc.host.layout import Layout
from gddc.host.repo import NoRepoError
from gddc.model.node import stem_of
from gddc.model.plan import Plan
from gddc.state.decide.history import History
from gddc.state.ledger.storage import Ledger
from gddc.state.query.root_repo import RootRepo
from gddc.state.query.work_repo import WorkRepo


class Project:
    def __init__(self, layout: Layout, plan: Plan) -> None:
        self.layout, self.plan = layout, plan
        self.ledger = Ledger(layout)
        self.histories: dict[str, tuple[int, History]] = {}
        """Each as of a row's id. The ledger only grows, so later rows are folded onto it."""
        self._repos: dict[tuple[object, ...], WorkRepo | str] = {}

    def close(self) -> None:
        self.ledger.close()
        for each in (*self._repos.values(), vars(self).get("root_repo")):
            if isinstance(each, WorkRepo | RootRepo):
                each.repo.close()

    def work_repo(self, graph: str) -> WorkRepo:
        planned = self.plan.graphs[graph]
        rules = planned.rules
        key: tuple[object, ...] = (planned.repo, rules.main_branch, rules.parallel.folder)
        key += (rules.merge, rules.github, rules.push_main, rules.limits)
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

    def work_repos(self) -> list[WorkRepo]:
        return list(dict.fromkeys(filter(None, map(self.find_work_repo, self.plan.graphs))))

    @cached_property
    def root_repo(self) -> RootRepo | None:
        """The repo that holds the root. None if there is none, or if it has no main yet."""
        root = self.layout.root
        near = (
            n for n, g in self.plan.graphs.items() if root.is_relative_to((root / g.repo).resolve())
        )
        own = next(filter(None, map(self.find_work_repo, near)), None)
        try:
            return RootRepo(root, own)
        except NoRepoError:
            return None

    def objection_to_sources(self) -> str | None:
        return self.root_repo.objection() if self.root_repo else None

    @cached_property
    def namesakes(self) -> dict[str, list[str]]:
        """The keys of the nodes, by the stem of their ids."""
        found = defaultdict(list)
        for key in self.plan.nodes:
            found[stem_of(key)].append(key)
        return found
