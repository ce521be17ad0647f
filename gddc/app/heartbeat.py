"""One tick of an unattended loop: read the graph, take in what has arrived, and dispatch."""

import threading
from collections.abc import Sequence

from gddc.app.launching import run_through_doit
from gddc.app.notify import notify, notify_of_tick
from gddc.host import plan_store
from gddc.host.layout import Layout
from gddc.host.locks import LockKind
from gddc.host.remote import Remote
from gddc.host.repo import NoRepoError, Repo
from gddc.model.base import digest
from gddc.model.errors import GddcError
from gddc.model.rules import Limits
from gddc.model.text import printable
from gddc.runtime.news import take_in_news
from gddc.runtime.run import Run
from gddc.state.decide import steps
from gddc.state.decide.stops import Stop
from gddc.state.ledger.storage import Ledger
from gddc.state.query.activity import stops_of
from gddc.state.query.progress import ProgressReader
from gddc.state.query.project import Project
from gddc.state.query.root_repo import RootRepo
from gddc.state.query.work_repo import subject_of


def pull(layout: Layout) -> None:
    """It needs no plan, so that it can bring the mend for a graph that does not compile."""
    try:
        repo = Repo(layout.root, must_be_top=False)
    except NoRepoError as error:
        raise GddcError(f"there is nothing to pull: {error}") from None
    branch = repo.current_branch()
    if branch is None:
        raise GddcError(f"{repo.top} is on no branch. Switch to main.")
    remote, subject = repo.remote_of(branch), subject_of(layout, repo)
    theirs = f"refs/remotes/{remote}/{branch}"
    plan = plan_store.last_compiled(layout)
    limits = plan.root_rules.limits if plan else Limits()
    with layout.locks.wait_for(LockKind.FETCH, digest(subject)):
        Remote(repo, remote, limits, threading.Event()).fetch(f"+refs/heads/{branch}:{theirs}")
    old, new = repo.tip(branch), repo.commit_of(theirs)
    if not old or not new or repo.is_ancestor(new, old):
        return
    if not repo.is_ancestor(old, new):
        raise GddcError(f"{branch} and {remote}/{branch} have diverged. Merge or rebase them.")
    with layout.locks.wait_for(LockKind.QUEUE, digest(subject)):
        from gddc.runtime.merge import queue

        queue.clear_up(ledger := Ledger(layout), subject, repo)
        queue.follow(ledger, subject, repo, branch, old, new)


def require_committed(project: Project) -> None:
    try:
        root = project.root_repo or RootRepo(project.layout.root, None)  # which says why not
    except NoRepoError as error:
        raise GddcError(f"the heartbeat runs only what is committed, and {error}") from None
    root.require_committed(project.plan.sources)


def would_start(project: Project, graphs: Sequence[str]) -> list[str]:
    lines = []
    for progress in ProgressReader(project).of_open_nodes(graphs):
        step, staff = progress.step, progress.facts.recipe.staff
        if not isinstance(step, Stop):
            role = step.role if isinstance(step, steps.Call) else "builder-build"
            calls = isinstance(step, steps.Call) or step.gate in ("tests", "build")
            lines.append(
                f"{progress.node.key} would start at "
                f"{step.gate}{f', with {staff.of(role).executor}' * calls}"
            )
    return lines


def tick(project: Project, graphs: Sequence[str]) -> bool | None:
    """Whether all is well, or None if a remote has brought sources that must be compiled first.

    While an earlier tick is building, this one only looks and tells.
    """
    lock = project.layout.locks.take(LockKind.HEARTBEAT, digest(sorted(graphs)))
    if lock:
        with lock:
            run, all_progress = run_through_doit(project, graphs, unattended=True)
    else:
        run = Run(project)
        run.say = lambda task, text: print(f"{task}  {printable(text)}")
        take_in_news(run, moves_main=False)
        print("An earlier tick is still running.")
        all_progress = ProgressReader(project).of_open_nodes(graphs)
    if run.jobs.stop.is_set():
        return False
    if run.has_new_sources:
        return None
    stops = stops_of(project.layout, all_progress, run.troubles)
    notify(project, all_progress, stops)
    commands = {graph.rules.notify.command for graph in project.plan.graphs.values()}
    notify_of_tick(project.layout, graphs, commands, "\n".join(run.setbacks))
    return not run.setbacks and not any(stop.is_failure for stop in stops.values())
