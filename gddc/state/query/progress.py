"""Reads the ledger and the branches at one moment, and says how far each node has come."""

from collections import defaultdict
from collections.abc import Collection
from functools import cache, cached_property, partial

from msgspec.structs import replace

from gddc.model.errors import GddcError
from gddc.model.plan import PlannedNode
from gddc.state.decide import ahead
from gddc.state.decide.facts import Departure, Facts, Progress
from gddc.state.decide.history import History
from gddc.state.decide.next_step import next_step
from gddc.state.decide.steps import Call
from gddc.state.decide.stops import CLOSED, RUN_AGAIN, Stop, not_ready
from gddc.state.ledger import events as ev
from gddc.state.ledger.outages import outage
from gddc.state.query.departures import departure_of, plainly_stands
from gddc.state.query.main_log import MainLog
from gddc.state.query.project import Project
from gddc.state.query.readiness import Readiness
from gddc.state.query.work_names import WorkNames
from gddc.state.query.work_repo import WorkRepo


class ProgressReader:
    def __init__(self, project: Project, only: PlannedNode | None = None) -> None:
        """Given `only` one node, it reads no more than that node needs."""
        self._project, self._plan, self._only = project, project.plan, only
        self._branches: dict[WorkRepo, dict[str, str]] = {}
        self._logs: dict[str, MainLog | None] = {}
        self._names = WorkNames(project, self._tip)
        self._closed: dict[str, bool] = {}
        self._progress: dict[str, Progress] = {}
        self._outage = cache(partial(outage, project.ledger))
        self.readiness = Readiness(project)

    def of(self, node: PlannedNode) -> Progress:
        if node.subject not in self._progress:
            self._progress[node.subject] = self._read(node)
        return self._progress[node.subject]

    def open_dependencies(self, node: PlannedNode) -> tuple[str, ...]:
        return tuple(key for key in node.depends_on if not self.is_closed(self._plan.nodes[key]))

    def facts_of(self, node: PlannedNode) -> Facts:
        """Those of an open node, but for the work that it may be built ahead on."""
        has_rows = self._only or node.subject in self._with_rows
        history = history_of(self._project, node.subject) if has_rows else History()
        node = self._names.named(node, history)
        return Facts(
            self._plan,
            node,
            history,
            self._tip(node),
            self.open_dependencies(node),
            self._zone_answers.get(zones) if (zones := self._plan.recipe(node).zones) else None,
            tuple(map(self.of, node.each_variant())),
            departure=self._departure(node, history),
        )

    def _read(self, node: PlannedNode) -> Progress:
        if not node.variant and self.is_closed(node):
            return Progress(Facts(self._plan, node, _NOTHING), CLOSED)
        facts = self.facts_of(node)
        if facts.open_dependencies and facts.rules.review.build_ahead:
            below = ahead.work_below(facts, self.open_dependencies, self.of)
            facts = replace(facts, ahead_of=below)
        progress = next_step(facts)
        step = progress.step
        if progress.stop and not progress.unrecorded:
            return progress
        if self._objection_to_sources:  # nothing that follows from them may be assumed either
            return Progress(facts, not_ready(self._objection_to_sources))
        if isinstance(step, Stop):
            return progress
        if missing := self.readiness.missing_for_step(progress.facts, step):
            return replace(progress, step=not_ready(missing))
        why = isinstance(step, Call) and self._outage(progress.facts.agent_for(step).executor)
        return replace(progress, step=Stop("its-turn", step.gate, why, RUN_AGAIN) if why else step)

    def of_graphs(self, graphs: Collection[str] = ()) -> list[Progress]:
        """The progress of each node of these graphs, or of all. In plan order."""
        return [self.of(node) for node in self._plan.nodes_of(graphs)]

    def of_open_nodes(self, graphs: Collection[str] = ()) -> list[Progress]:
        return [self.of(n) for n in self._plan.nodes_of(graphs) if not self.is_closed(n)]

    def is_closed(self, node: PlannedNode) -> bool:
        key = node.key
        if key not in self._closed:
            self._closed[key] = node.status == "complete" or self._has_closed(node)
        return self._closed[key]

    def _has_closed(self, node: PlannedNode) -> bool:
        ledger = self._project.ledger
        if node.type == "constraint":
            upstream = (self._plan.nodes[key] for key in node.depends_on)
            return node.status != "deferred" and all(map(self.is_closed, upstream))
        # Main is read first: a landing's intent is in the ledger before its trailer is on main.
        key, log = node.key, self._log(node.graph)
        if ledger.is_closed(key) if self._only else key in self._closed_rows:
            return (
                log is None
                or plainly_stands(log, key, self._landed_commits(key))
                or not self._departure(node, history_of(self._project, key))
            )
        if log is None or not log.has(key):
            return False
        # A landing that this ledger did not make was reviewed and released elsewhere, or earlier.
        kinds = (ev.Proposing, ev.Landing, ev.Landed, ev.Reverted, ev.Abandoned, ev.LeftMain)
        if isinstance(own := ledger.latest(key, *kinds), ev.Abandoned):
            tried = {landing.commit for _, landing in ledger.of_kind(ev.Landing, key)}
            is_its_own = not tried.isdisjoint(log.landings[key])
            return not (is_its_own or history_of(self._project, key).main.has_landed)
        return own is None

    def _departure(self, node: PlannedNode, history: History) -> Departure | None:
        log = self._log(node.graph)
        if node.variant or not log or not (history.main.landings or log.revert_of(node.key)):
            return None
        return departure_of(self._project.work_repo(node.graph), node, history)

    def _landed_commits(self, key: str) -> list[str]:
        if self._only:
            return [row.commit for _, row in self._project.ledger.of_kind(ev.Landed, key)]
        return self._landed_rows.get(key, [])

    def _log(self, graph: str) -> MainLog | None:
        if graph not in self._logs:
            work = self._project.find_work_repo(graph)
            self._logs[graph] = work.log() if work else None
        return self._logs[graph]

    def _tip(self, node: PlannedNode) -> str | None:
        work = self._project.find_work_repo(node.graph)
        if work is None or self._only:
            return work.repo.tip(node.branch) if work else None
        if work not in self._branches:
            self._branches[work] = work.repo.branches("change/")
        return self._branches[work].get(node.branch)

    @cached_property
    def _closed_rows(self) -> set[str]:
        return self._project.ledger.closed()

    @cached_property
    def _landed_rows(self) -> dict[str, list[str]]:
        commits = defaultdict(list)
        for key, row in self._project.ledger.of_kind(ev.Landed):
            commits[key].append(row.commit)
        return commits

    @cached_property
    def _objection_to_sources(self) -> str | None:
        return self._project.objection_to_sources()

    @cached_property
    def _with_rows(self) -> set[str]:
        return self._project.ledger.subjects()

    @cached_property
    def _zone_answers(self) -> dict[str, ev.Answered]:
        return {row.key: row for _, row in self._project.ledger.of_kind(ev.Answered, ev.ROOT)}


_NOTHING = History()


def progress_of(project: Project, node: PlannedNode) -> Progress:
    """How far one node has come, as of now."""
    return ProgressReader(project, node).of(node)


def with_history(project: Project, progress: Progress) -> Progress:
    """Adds the rows of a closed node, which its receipt needs and a reader skips."""
    if progress.history is not _NOTHING:
        return progress

    def facts(node: PlannedNode) -> Facts:
        history = history_of(project, node.subject)
        node = replace(node, work_name=history.opened.work_name or node.work_name)
        variants = tuple(ended(facts(each)) for each in node.each_variant())
        return Facts(project.plan, node, history, variants=variants)

    def ended(variant: Facts) -> Progress:
        parked = variant.history.attempt.parked
        return Progress(variant, Stop("parked", parked.gate, parked.reason) if parked else CLOSED)

    return Progress(facts(progress.node), CLOSED)


def history_of(project: Project, subject: str) -> History:
    seen, history = project.histories.get(subject) or (0, History())
    for at, event in project.ledger.events_after(subject, seen):
        history = history.after(event)
        project.histories[subject] = at, history
    return history


def progress_of_open(project: Project, node: PlannedNode) -> Progress:
    progress = progress_of(project, node)
    if progress.is_closed:
        raise GddcError(f"{node.key} is closed. Write a new node for more work.")
    return progress
