"""Runs named nodes through doit, in this process."""

import contextlib
from collections.abc import Sequence

from doit.cmd_base import ModuleTaskLoader
from doit.doit_cmd import DoitMain

from gddc.backends.dodo import table_of
from gddc.host.sources import prefix_in
from gddc.model.errors import GddcError
from gddc.model.patterns import matches, overlaps
from gddc.model.plan import PlannedNode, own_files
from gddc.model.text import one_line, some
from gddc.runtime.doit.tasks import Tasks
from gddc.runtime.run import Run
from gddc.state.decide import approvals
from gddc.state.decide.facts import Progress
from gddc.state.decide.gate import approvals_among, definition
from gddc.state.decide.replies import relaunch_rows
from gddc.state.decide.stops import Stop, not_ready
from gddc.state.ledger import events as ev
from gddc.state.ledger.outages import recover
from gddc.state.query.progress import ProgressReader, progress_of
from gddc.state.query.project import Project
from gddc.state.query.release_log import replaced_in_pre


def refuse_uncommitted(project: Project, nodes: Sequence[PlannedNode]) -> None:
    """The work is built on main, and would lack what is not committed there."""
    root = project.layout.root
    for graph in {node.graph for node in nodes if "build" in project.plan.recipe(node).gates}:
        work = project.find_work_repo(graph)
        if work is None or work.repo.top == work.repo.git_dir:
            continue
        own = own_files(prefix_in(work.repo.top, root))
        lines = work.repo.git.fields(
            "--no-optional-locks",
            "status",
            "--porcelain",
            "-z",
            "--no-renames",
            "-uno",
            "--ignore-submodules=dirty",
        )
        if edited := [line[3:] for line in lines if not matches(own, line[3:])]:
            raise GddcError(
                "The working tree has uncommitted changes. Commit them before launching a change: "
                f"{one_line(some(edited))}"
            )


def overlap_warnings(project: Project, nodes: Sequence[PlannedNode]) -> list[str]:
    plan, reader = project.plan, ProgressReader(project)
    begun = (
        plan.nodes[key]
        for key in sorted(project.ledger.subjects(ev.CallStarted))
        if key in plan.nodes
    )
    in_flight = [node for node in begun if node.kind != "Spike" and not reader.is_closed(node)]
    warnings = []
    for node in nodes:
        for other in in_flight if node.kind != "Spike" and not reader.is_closed(node) else ():
            same_repo = plan.graphs[other.graph].repo == plan.graphs[node.graph].repo
            shared = [
                text
                for text in node.patterns
                if any(overlaps(text, theirs) for theirs in other.patterns)
            ]
            if shared and same_repo and other.key not in (node.key, *node.depends_on):
                warnings.append(
                    f"{node.key} overlaps {other.key}, which is in flight, in {some(shared)}. "
                    "The second to merge may conflict."
                )
    return warnings


def obstacles(project: Project, node: PlannedNode) -> list[Stop]:
    """All that keeps the node from building. A run would name only the first."""
    reader = ProgressReader(project, node)
    progress = reader.of(node)
    facts = progress.facts
    if (
        progress.is_closed
        or "build" not in facts.gates
        or facts.history.attempt.built_for == node.contract
    ):
        return []
    early = approvals_among(facts.gates[: facts.gates.index("build")])
    asked = [approvals.zones(facts), *(definition(gate).decide(facts) for gate in early)]
    missing = None if facts.recipe.staff.by_person else reader.readiness.missing_for(node)
    return [stop for stop in (*asked, missing and not_ready(missing)) if isinstance(stop, Stop)]


def unpark(project: Project, nodes: Sequence[PlannedNode], by: str) -> None:
    for node in nodes:
        progress = progress_of(project, node)
        staff = progress.facts.recipe.staff
        for agent in {staff.builder, staff.tester, staff.orchestrator, staff.reviewer}:
            recover(project.ledger, agent.executor)  # the person may have just mended a login
        rows = relaunch_rows(progress, by)
        if not progress.history.main.final and replaced_in_pre(project, progress.facts):
            rows.append((node.key, ev.LeftPre()))
        if rows:
            project.ledger.append_all(rows)


def run_through_doit(
    project: Project, names: Sequence[str], *, unattended: bool
) -> tuple[Run, list[Progress]]:
    """If the run `has_new_sources`, the caller must compile them, and run again."""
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
