"""One tick of an unattended loop: read the graph, take in what has arrived, and dispatch."""

from collections.abc import Sequence

from gddc.host import locks, trees
from gddc.host.layout import Layout
from gddc.host.repo import NoRepoError, Repo
from gddc.host.sources import prefix_in
from gddc.model.base import digest
from gddc.model.errors import GddcError
from gddc.model.sources import OWN_TEMPLATES, RULES, is_source
from gddc.model.text import printable, some
from gddc.runtime.launch import run_through_doit
from gddc.runtime.notify import notify
from gddc.runtime.run import Run
from gddc.state import steps
from gddc.state.ledger import Ledger
from gddc.state.project import Project
from gddc.state.survey import Survey
from gddc.state.work_repo import find_main, subject_of


def _config_repo(layout: Layout) -> Repo:
    try:
        return Repo(layout.root, must_be_top=False)
    except NoRepoError as error:
        raise GddcError(f"the heartbeat runs only what is committed, and {error}") from None


def pull(layout: Layout) -> None:
    """It needs no plan, so that it can bring the mend for a graph that does not compile."""
    repo = _config_repo(layout)
    branch = repo.current_branch()
    if branch is None:
        raise GddcError(f"{repo.top} is on no branch. Switch to main.")
    remote = repo.remote_of(branch)
    theirs = f"refs/remotes/{remote}/{branch}"
    lock_name = digest(subject_of(layout, repo))
    with locks.wait_for([layout.lock("fetch", lock_name)]):
        repo.fetch(remote, f"+refs/heads/{branch}:{theirs}")
    old, new = repo.tip(branch), repo.commit_of(theirs)
    if not old or not new or repo.is_ancestor(new, old):
        return
    if not repo.is_ancestor(old, new):
        raise GddcError(f"{branch} and {remote}/{branch} have diverged. Merge or rebase them.")
    with locks.wait_for([layout.lock("queue", lock_name)]):
        from gddc.runtime import queue

        queue.follow(Ledger(layout), subject_of(layout, repo), repo, branch, old, new)


def require_committed(project: Project) -> None:
    """Nobody is watching, so a half-written node or another branch's rules must not run."""
    repo, root = _config_repo(project.layout), project.layout.root
    works = (project.find_work_repo(name) for name in project.plan.graphs)
    own = next((w for w in works if w and w.repo.git_dir == repo.git_dir), None)
    main = own.main if own else find_main(repo, "")
    tip = (own and repo.commit_of(own.main_ref)) or f"refs/heads/{main}"
    prefix = prefix_in(repo.top, root) or ""
    places = (f"{prefix}graphs", f"{prefix}{RULES}")
    committed = trees.listing(repo, tip, *places, recursive=True)
    edited = repo.git.fields(
        "--no-optional-locks", "diff", "--name-only", "-z", "--no-renames", tip, "--", *places
    )
    differing = {path for path in project.plan.sources if prefix + path not in committed}
    differing |= {
        path for path in (each.removeprefix(prefix) for each in edited) if _steers_a_run(path)
    }
    if differing:
        raise GddcError(
            f"the heartbeat runs only what is committed on {main}, and this differs: "
            f"{some(sorted(differing))}. Commit it there, or use --pull."
        )


def _steers_a_run(path: str) -> bool:
    return is_source(path) or path.startswith(f"{OWN_TEMPLATES}/")


def would_start(project: Project, graphs: Sequence[str]) -> list[str]:
    lines = []
    for standing in Survey(project).open_standings(graphs):
        step, staff = standing.step, standing.situation.recipe.staff
        if not isinstance(step, steps.Stop):
            role = step.role if isinstance(step, steps.Call) else "builder-build"
            calls = isinstance(step, steps.Call) or step.gate in ("tests", "build")
            lines.append(
                f"{standing.node.key} would start at "
                f"{step.gate}{f', with {staff.of(role).executor}' * calls}"
            )
    return lines


def tick(project: Project, graphs: Sequence[str]) -> bool:
    """Whether all is well. While an earlier tick is building, this one only looks and tells."""
    lock = locks.take(project.layout.lock("heartbeat", digest(sorted(graphs))))
    if lock:
        with lock:
            run, standings = run_through_doit(project, graphs, sums_up=True)
    else:
        run = Run(project)
        run.say = lambda task, text: print(f"{task}  {printable(text)}")
        from gddc.runtime.github.polling import refresh

        refresh(run)
        print("An earlier tick is still running.")
        standings = Survey(project).open_standings(graphs)
    if any(graph.rules.notify.command for graph in project.plan.graphs.values()):
        notify(project, standings)
    return not run.troubles and not any(each.history.parked for each in standings)
