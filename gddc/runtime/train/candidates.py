"""Makes candidates with git. They are trees that no branch has, and can always be made again."""

from collections.abc import Mapping
from functools import cache

from msgspec.structs import replace

from gddc.host import trees
from gddc.host.both_added.applying import Applied
from gddc.host.repo import NoRepoError
from gddc.runtime.branch import changelog
from gddc.runtime.branch.applying import work_on
from gddc.runtime.branch.spikes import chosen_of, with_decision
from gddc.state.decide.facts import Facts
from gddc.state.decide.train.assembly import Candidate
from gddc.state.decide.train.riders import Rider
from gddc.state.query.project import Project
from gddc.state.query.riders import RiderReader
from gddc.state.query.work_repo import WorkRepo


class Applier:
    """Applies each work to each tree once in a run."""

    def __init__(self, project: Project, riders: RiderReader) -> None:
        self._project, self._riders = project, riders
        self._applied: dict[tuple[object, ...], tuple[Applied, int]] = {}
        self._with_line = cache(changelog.with_line)
        self._changed = cache(
            lambda repo, old, new: frozenset(c.path for c in trees.changes(repo, old, new))
        )

    def work_on(self, facts: Facts, tree: str) -> Applied:
        history, answers = facts.history, self._riders.answers
        key = (facts.node.subject, history.work.head, history.main, tree)
        known, then = self._applied.get(key, (None, 0))
        if known is None or (known.conflicts and then != answers):  # a block may have settled it
            known = work_on(self._project, facts, tree)
            self._applied[key] = known, answers
        return known

    def candidate(self, facts: Facts, tree: str) -> Applied:
        """The tree with all that the node lands."""
        repo = self._project.work_repo(facts.node.graph).repo
        if facts.node.kind == "Spike":
            return with_decision(repo, facts, tree)
        applied = self.work_on(facts, tree)
        if applied.conflicts or applied.tree == tree:
            return applied
        return replace(applied, tree=self._with_line(repo, applied.tree, facts.changelog))

    def files_of(self, facts: Facts) -> frozenset[str]:
        head, repo = chosen_of(facts).head, self._project.work_repo(facts.node.graph).repo
        return self._changed(repo, head.base, head.commit)


class MainTip:
    """A `Main`, at one commit."""

    def __init__(
        self,
        work: WorkRepo,
        facts: Mapping[str, Facts],
        applier: Applier,
        known: dict[str, Candidate],
    ) -> None:
        """`known` has each rider's last candidate, and is kept up to date."""
        self._facts, self._applier, self._known = facts, applier, known
        if (log := work.log()) is None:
            raise NoRepoError(f"{work.repo.top} has no {work.main_ref}")
        self.tree, self.by_people = work.repo.tree_of(log.tip), log.by_people

    def candidate(self, rider: Rider, under: str) -> Candidate:
        known = self._known.get(rider.key)
        if known is None or known.rider is not rider or known.under != under or known.conflicts:
            made = self._applier.candidate(self._facts[rider.key], under)
            known = Candidate(rider, under, made.tree, made.conflicts, made.both_added).judged()
            self._known[rider.key] = known
        return known

    def files_of(self, rider: Rider) -> frozenset[str]:
        return self._applier.files_of(self._facts[rider.key])
