"""Starts a run by taking in what the remotes have."""

from gddc.host import locks
from gddc.host.locks import LockKind
from gddc.model.errors import GddcError, explained
from gddc.runtime.merge import queue, remotes
from gddc.runtime.run import Run
from gddc.state.query.work_repo import WorkRepo


def catch_up(run: Run, *, moves_main: bool = True) -> None:
    """Fetches each main. A remote that cannot be asked holds no Builder, only the landings."""
    project = run.project
    graphs = (name for name, graph in project.plan.graphs.items() if graph.rules.uses_a_remote)
    repos = {project.find_work_repo(name): name for name in graphs}
    for work, graph in repos.items():
        try:
            if work:
                remotes.fetch_main(run, work)
                if moves_main and work.pushes and _is_behind(work):
                    _follow(run, work, graph)
        except locks.InterruptedRunError:
            return
        except (GddcError, OSError) as error:
            run.setbacks.append(explained(error))
            run.say(f"{graph}:g0", run.setbacks[-1])


def _is_behind(work: WorkRepo) -> bool:
    ours, theirs = work.main_tip(), work.repo.ref(work.remote_main)
    return theirs is not None and ours != theirs and work.repo.is_ancestor(ours, theirs)


def _follow(run: Run, work: WorkRepo, graph: str) -> None:
    with run.project.layout.locks.wait_for(LockKind.QUEUE, work.lock_name, stop=run.jobs.stop):
        queue.clear_up(run.project.ledger, work.subject, work.repo)
        if queue.follow_remote(run, work):
            run.say(f"{graph}:g0", f"{work.main} follows {work.remote} to {work.main_tip()[:10]}")
