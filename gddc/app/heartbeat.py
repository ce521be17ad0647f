"""One tick of an unattended loop: read the graph, take in what has arrived, and dispatch."""

import sys
import threading
from collections.abc import Iterator, Sequence

from gddc.app.app import App
from gddc.app.launching import require_committed
from gddc.app.notify import NoticeError, commands_in, commands_of_main, notify, notify_of_tick
from gddc.host import plan_store
from gddc.host.layout import Layout
from gddc.host.locks import LockKind
from gddc.host.remote import Remote
from gddc.host.repo import NoRepoError, Repo
from gddc.model.base import digest
from gddc.model.errors import GddcError, explained
from gddc.model.rules import Limits
from gddc.model.text import printable
from gddc.runtime.news import take_in_news
from gddc.runtime.run import Run
from gddc.state.decide.facts import Progress
from gddc.state.decide.steps import Call
from gddc.state.ledger.storage import Ledger
from gddc.state.query.activity import stops_of
from gddc.state.query.progress import ProgressReader
from gddc.state.query.work_repo import subject_of
lazy from gddc.runtime.merge import queue


def _pull(layout: Layout) -> None:
    """Fast-forwards the root. It needs no plan, so it can bring the mend for a broken graph."""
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
        queue.clear_up(ledger := Ledger(layout), subject, repo)
        queue.follow(ledger, subject, repo, branch, old, new)


def would_start(app: App, graphs: Sequence[str]) -> Iterator[str]:
    app.require_graphs(graphs)
    require_committed(app.project)
    for progress in ProgressReader(app.project).of_open_nodes(graphs):
        step, staff = progress.step, progress.facts.recipe.staff
        if not progress.stop:
            agent = progress.facts.agent_for(step) if isinstance(step, Call) else staff.builder
            calls = isinstance(step, Call) or step.gate in ("tests", "build")
            by = f", with {agent.executor}" * calls
            yield f"{progress.node.key} would start at {step.gate}{by}"


def tick(app: App, graphs: Sequence[str], *, pulls: bool) -> bool:
    """Whether all is well. The owner is also told of what keeps a tick from going on."""
    try:
        if pulls:
            _pull(app.layout)
        app.require_graphs(graphs)
        run, reached = _dispatch(app, graphs)
        if run.jobs.stop.is_set():
            return False
        stops = stops_of(app.layout, reached, run.troubles)
        notify(app.project, reached, stops)
        notify_of_tick(app.layout, graphs, commands_in(app.project.plan), "\n".join(run.setbacks))
        return not run.setbacks and not any(stop.is_failure for stop in stops.values())
    except NoticeError:
        raise
    except (GddcError, OSError) as error:
        try:
            notify_of_tick(app.layout, graphs, commands_of_main(app.layout), explained(error))
        except (GddcError, OSError) as also:
            print(f"error: {printable(explained(also))}", file=sys.stderr)
        raise


def _dispatch(app: App, graphs: Sequence[str]) -> tuple[Run, list[Progress]]:
    """Runs what is ready. While an earlier tick is building, it only takes in the news."""
    if lock := app.layout.locks.take(LockKind.HEARTBEAT, digest(sorted(graphs))):
        with lock:
            return app.run(graphs, unattended=True)
    require_committed(app.project)
    run = Run(app.project)
    run.say = lambda task, text: print(f"{task}  {printable(text)}")
    take_in_news(run, moves_main=False)
    print("An earlier tick is still running.")
    return run, ProgressReader(app.project).of_open_nodes(graphs)
