"""A root, opened for a front end. Whatever a person does to a node goes through here."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from gddc.host import imports, plan_store
from gddc.host.layout import Layout
from gddc.host.sources import source_digests
from gddc.model.base import digest
from gddc.model.errors import StalePlanError, UsageError
from gddc.model.plan import PlannedNode
from gddc.model.text import nearest, some
from gddc.state.answers import record_reply
from gddc.state.decide import replies
from gddc.state.decide.facts import Progress
from gddc.state.decide.stops import Stop
from gddc.state.ledger import events as ev
from gddc.state.query.activity import condition
from gddc.state.query.progress import progress_of, progress_of_open, with_history
from gddc.state.query.project import Project
from gddc.state.query.release_log import replaced_in_pre
lazy from gddc.app.compiling import fresh_plan
lazy from gddc.app.launching import run_through_doit
lazy from gddc.app.submit import submit
lazy from gddc.host.jobs import Jobs
lazy from gddc.runtime.run import Run
lazy from gddc.views.inbox import save_inbox


class App:
    """A front end's hold on a root, to be closed. It loads the compiler and the runtime late."""

    def __init__(self, start: Path, *, writes: bool = True) -> None:
        """`start` is the root, or a folder in it. Unless it `writes`, a compile leaves no file."""
        self.layout, self._writes = Layout.find(start), writes
        imports.shut_out(self.layout.root)

    @cached_property
    def project(self) -> Project:
        """The project with its sources as they were at first use, compiled if need be."""
        try:
            return Project(self.layout, plan_store.load(self.layout).plan)
        except StalePlanError:
            return Project(self.layout, fresh_plan(self.layout, writes=self._writes))

    def close(self) -> None:
        """Lets go of the ledger and of git. A later use opens them again, with today's sources."""
        if project := vars(self).pop("project", None):
            project.close()

    def version(self) -> str:
        """Names the state of the ledger and the branches. It takes in an edit of the sources."""
        project = vars(self).get("project")
        if project and project.plan.sources != source_digests(self.layout.root):
            self.close()
        project = self.project
        works = project.work_repos()
        tips = sorted(digest(w.find_main_tip(), w.repo.branches("change/")) for w in works)
        return digest(project.plan.sources, project.ledger.last_id(), tips)

    def node(self, name: str) -> PlannedNode:
        """The node called `GRAPH/ID`, or `ID` where that is unique."""
        nodes = self.project.plan.nodes
        found = [nodes[name]] if name in nodes else [n for n in nodes.values() if n.id == name]
        if len(found) > 1:
            raise UsageError(f"`{name}` could be {some([n.key for n in found])}. Name its graph.")
        if not found:
            guess = nearest(name, nodes if "/" in name else {n.id for n in nodes.values()}, 0.6)
            hint = f"Did you mean `{guess}`?" if guess else "`gddc status` lists the nodes."
            raise UsageError(f"there is no node `{name}`. {hint}")
        return found[0]

    def is_a_graph(self, name: str) -> bool:
        """Where a node has the same id, that is meant."""
        plan = self.project.plan
        return name in plan.graphs and not any(node.id == name for node in plan.nodes.values())

    def require_graphs(self, names: Sequence[str]) -> None:
        graphs = list(self.project.plan.graphs)
        if unknown := [name for name in names if name not in graphs]:
            raise UsageError(f"there is no graph `{unknown[0]}`. The graphs are {some(graphs)}.")

    def progress(self, node: PlannedNode) -> Progress:
        return with_history(self.project, progress_of(self.project, node))

    def condition(self, node: PlannedNode) -> Stop:
        return condition(self.layout, progress_of(self.project, node))

    def answer(self, node: PlannedNode | None, reply: replies.Reply) -> list[str]:
        """Gives warnings. Only a reply about the red zones may come with no node."""
        with self._changing(node):
            is_review = node and reply.gate == "human-review"
            other = node and is_review and replaced_in_pre(self.project, self.progress(node).facts)
            record_reply(self.project, node, reply)
        return [f"{other} had replaced {node.key} in pre."] if node and other else []

    def note(self, node: PlannedNode, note: ev.Noted) -> None:
        with self._changing(node):
            self.project.ledger.append(node.key, note)

    def park(self, node: PlannedNode, reason: str) -> None:
        """Holds the node until it is launched, and ends its running jobs."""
        with self._changing(node):
            progress = progress_of_open(self.project, node)
            self.project.ledger.append_all(replies.park_rows(progress, reason))
            for unit in progress.active_units:
                Jobs(self.layout).end(unit.node.subject)

    def submit(
        self, node: PlannedNode, by: str, ref: str, note: str, files: Sequence[Path]
    ) -> None:
        with self._changing(node):
            submit(self.project, node, by, ref, note, files)

    def run(self, names: Sequence[str], *, unattended: bool) -> tuple[Run, list[Progress]]:
        """Runs these nodes or graphs through doit, and again if a remote brings other sources."""
        while True:
            nodes = [self.node(name) for name in names if name not in self.project.plan.graphs]
            with self._changing(*nodes):
                run, reached = run_through_doit(self.project, names, unattended=unattended)
            if run.jobs.stop.is_set() or not run.has_new_sources:
                return run, reached
            self.close()

    @contextmanager
    def _changing(self, *nodes: PlannedNode | None) -> Iterator[None]:
        """A node's inbox is a file, which must follow each change."""
        yield
        for node in filter(None, nodes):
            save_inbox(self.project, self.progress(node))
