"""Tries a root's rules on main, with those that `init` has yet to write."""

import signal
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from msgspec.structs import replace

from gddc.app.compiling import require_plan
from gddc.compiler.pipeline import compile_sources
from gddc.host import store
from gddc.host.files import remove
from gddc.host.jobs import Jobs
from gddc.host.layout import Layout
from gddc.host.locks import InterruptedRunError
from gddc.host.repo import NoRepoError
from gddc.host.sandbox import choice
from gddc.host.sandbox.policy import Fence
from gddc.host.sources import read_sources
from gddc.host.worktrees import claim
from gddc.model.errors import GddcError
from gddc.model.plan import PlannedGraph
from gddc.runtime.checks.trial import Trial, Tried, Watch, commands_to_try
from gddc.state.query.work_repo import WorkRepo


class CannotTryError(GddcError):
    """The rules may be right, and this machine or this repo cannot show it yet."""


def graphs_to_try(layout: Layout, unwritten: Mapping[str, bytes]) -> list[PlannedGraph]:
    """One of each set of graphs whose checks run alike. A broken node is no obstacle."""
    sources = read_sources(layout.root)
    files = {path: data for path, data in sources.files.items() if path.count("/") < 3}
    names = {path.split("/")[1] for path in (*sources.files, *unwritten) if "/" in path}
    for name in names or ["main"]:  # `graphs/` may hold only empty folders
        files.setdefault(f"graphs/{name}/rules.toml", b"")  # and a graph only nodes
    sources = replace(sources, files=files | dict(unwritten))
    alike: dict[object, PlannedGraph] = {}
    for graph in require_plan(compile_sources(sources), sources).graphs.values():
        rules = graph.rules
        how = (rules.main_branch, rules.worktree, rules.sandbox, *commands_to_try(rules))
        alike.setdefault((graph.repo, *how), graph)
    return list(alike.values())


def obstacle_for(graph: PlannedGraph) -> str | None:
    """Why this machine cannot run the graph's jobs."""
    return None if graph.rules.workers.scheduler else choice.obstacle(Fence.of(graph.rules.sandbox))


def work_repo_to_try(layout: Layout, graph: PlannedGraph) -> WorkRepo:
    if graph.rules.workers.scheduler:
        raise CannotTryError("the checks run on workers, and not on this machine.")
    if obstacle_for(graph):
        raise CannotTryError("this machine cannot run them in the sandbox.")
    try:
        work = WorkRepo(layout, graph)
        work.main_tip()
    except NoRepoError as error:
        raise CannotTryError(str(error)) from None
    if work.repo.too_old:
        raise CannotTryError(work.repo.too_old)
    return work


def tried(layout: Layout, graph: PlannedGraph, work: WorkRepo, watch: Watch) -> Iterator[Tried]:
    """Each command's result, as it comes."""
    jobs = Jobs(layout)
    jobs.outlive = False  # no one would collect it
    made = [path for path in _folders_of_a_run(layout, work) if not path.exists()]
    with closing(work.repo), _ended_by_signals(jobs):
        try:
            claim(work.folder)
        except GddcError as error:  # its remedy is a line in the rules, so those must be written
            raise CannotTryError(str(error)) from None
        try:
            yield from Trial(layout, graph, work, jobs).run(watch)
            if jobs.stop.is_set():
                raise InterruptedRunError
        except InterruptedRunError:
            # Where there are graphs, a run may have come to use these folders.
            for path in () if (layout.root / "graphs").exists() else made:
                remove(path)
            raise GddcError(
                "the trial was interrupted, and nothing was written. To skip it, run "
                "`gddc init --no-trial`."
            ) from None


def _folders_of_a_run(layout: Layout, work: WorkRepo) -> list[Path]:
    in_git = store.place_for(layout.root)
    return [layout.state, work.folder, *([in_git.parent] if in_git else [])]


@contextmanager
def _ended_by_signals(jobs: Jobs) -> Iterator[None]:
    with ExitStack() as handlers:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            earlier = signal.signal(number, lambda *_: jobs.interrupt())
            handlers.callback(signal.signal, number, earlier)
        yield
