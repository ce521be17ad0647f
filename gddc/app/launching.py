"""Runs named nodes through doit, in this process."""

import contextlib
from collections.abc import Sequence
from itertools import product

from doit.cmd_base import ModuleTaskLoader
from doit.doit_cmd import DoitMain

from gddc.backends.dodo import table_of
from gddc.host.repo import NoRepoError
from gddc.host.sources import prefix_in
from gddc.model.errors import GddcError
from gddc.model.patterns import matches, overlaps
from gddc.model.plan import PlannedNode, own_files
from gddc.model.text import one_line, some
from gddc.runtime.doit.tasks import Tasks
from gddc.runtime.run import Run
from gddc.state.decide import approvals
from gddc.state.decide.builders.choice import builder_of
from gddc.state.decide.facts import Progress
from gddc.state.decide.gate import approvals_among, definition
from gddc.state.decide.replies import relaunch_rows
from gddc.state.decide.stops import Stop, not_ready
from gddc.state.ledger import events as ev
from gddc.state.ledger.outages import recover
from gddc.state.query.progress import ProgressReader, progress_of
from gddc.state.query.project import Project
from gddc.state.query.readiness import Readiness
from gddc.state.query.release_log import replaced_in_pre
from gddc.state.query.root_repo import RootRepo


def refuse_uncommitted(project: Project, nodes: Sequence[PlannedNode]) -> None:
    """The work is built on main, and would lack what is not committed there."""
    root = project.layout.root
    for graph in {node.graph for node in nodes if "build" in project.plan.recipe(node).gates}:
        work = project.find_work_repo(graph)
        if work is None or work.repo.top == work.repo.git_dir:
            continue
        own = own_files(prefix_in(work.repo.top, root))
        options = ("--porcelain", "-z", "--no-renames", "-uno", "--ignore-submodules=dirty")
        lines = work.repo.git.fields("--no-optional-locks", "status", *options)
        if edited := [line[3:] for line in lines if not matches(own, line[3:])]:
            raise GddcError(
                "The working tree has uncommitted changes. Commit them before launching a change: "
                f"{one_line(some(edited))}"
            )


def overlap_warnings(project: Project, nodes: Sequence[PlannedNode]) -> list[str]:
    plan, reader = project.plan, ProgressReader(project)

    def may_conflict(node: PlannedNode) -> bool:
        return node.kind != "Spike" and not reader.is_closed(node)

    begun = sorted(project.ledger.subjects(ev.CallStarted) & plan.nodes.keys())
    in_flight = filter(may_conflict, (plan.nodes[key] for key in begun))
    return [
        f"{node.key} overlaps {other.key}, which is in flight, in {some(shared)}. "
        "If they conflict, the second gets another round."
        for node, other in product(filter(may_conflict, nodes), in_flight)
        if plan.graphs[other.graph].repo == plan.graphs[node.graph].repo
        and other.key not in (node.key, *node.depends_on)
        and (shared := [a for a in node.patterns if any(overlaps(a, b) for b in other.patterns)])
    ]


def obstacles(project: Project, node: PlannedNode) -> list[Stop]:
    """All that keeps the node from building. A run would name only the first."""
    progress = progress_of(project, node)
    facts, is_built = progress.facts, progress.history.attempt.built_for == node.contract
    if progress.is_closed or is_built or "build" not in facts.gates:
        return []
    early = approvals_among(facts.gates[: facts.gates.index("build")])
    asked = [approvals.zones(facts), *(definition(gate).decide(facts) for gate in early)]
    missing = builder_of(facts).needs_agents and Readiness(project).missing_for(node)
    return [stop for stop in (*asked, missing and not_ready(missing)) if isinstance(stop, Stop)]


def unpark(project: Project, nodes: Sequence[PlannedNode], by: str) -> None:
    for node in nodes:
        progress = progress_of(project, node)
        staff = progress.facts.recipe.staff
        for agent in {
            staff.builder,
            staff.repairer,
            staff.tester,
            staff.orchestrator,
            staff.reviewer,
        }:
            recover(project.ledger, agent.executor)  # the person may have just mended a login
        rows = relaunch_rows(progress, by)
        if not progress.history.main.final and replaced_in_pre(project, progress.facts):
            rows.append((node.key, ev.LeftPre()))
        if rows:
            project.ledger.append_all(rows)


def run_through_doit(
    project: Project, names: Sequence[str], *, unattended: bool
) -> tuple[Run, list[Progress]]:
    """One run of doit. If it `has_new_sources`, the caller must compile them, and run again."""
    if unattended:
        require_committed(project)
    argv = ["run", *names]
    tasks = Tasks(project, table_of(project.plan), argv, sums_up=unattended)
    tasks.run.only_committed = unattended
    loader = ModuleTaskLoader({"TASKS": tasks, "DOIT_CONFIG": tasks.config})
    with contextlib.chdir(project.layout.root), contextlib.suppress(SystemExit):
        if DoitMain(loader, config_filenames=()).run(argv) > 2:
            raise GddcError("doit could not start the run")
    if tasks.error:
        raise tasks.error
    return tasks.run, tasks.outcome


def require_committed(project: Project) -> None:
    try:
        root = project.root_repo or RootRepo(project.layout.root, None)  # which says why not
    except NoRepoError as error:
        raise GddcError(f"the heartbeat runs only what is committed, and {error}") from None
    root.require_committed(project.plan.sources)
