"""Finds the root, and opens its project for a command."""

from pathlib import Path

import click

from gddc.host import imports, plan_store
from gddc.host.layout import Layout
from gddc.model.errors import StalePlanError, UsageError
from gddc.model.plan import Plan, PlannedNode
from gddc.model.text import some
from gddc.state.query.project import Project, find_node


def start_folder() -> Path:
    folder: Path = click.get_current_context().obj
    return folder


def find_layout() -> Layout:
    layout = Layout.find(start_folder())
    imports.shut_out(layout.root)
    return layout


def open_project() -> Project:
    """The project, compiled first if its sources have changed."""
    layout = find_layout()
    try:
        plan: Plan = plan_store.load(layout).plan
    except StalePlanError:
        from gddc.cli.compiling import compile_and_write, require_plan

        plan = require_plan(*compile_and_write(layout, needs_dodo=False), quiet=True)
    return Project(layout, plan)


def peek_at_project() -> Project:
    """The same, for a command that writes nothing."""
    layout = find_layout()
    try:
        return Project(layout, plan_store.load(layout).plan)
    except StalePlanError:
        from gddc.cli.compiling import plan_only

        return Project(layout, plan_only(layout))


def require_graphs(plan: Plan, names: tuple[str, ...]) -> None:
    if unknown := [name for name in names if name not in plan.graphs]:
        raise UsageError(
            f"there is no graph `{unknown[0]}`. The graphs are {some(list(plan.graphs))}."
        )


def open_node(name: str) -> tuple[Project, PlannedNode]:
    project = open_project()
    return project, find_node(project.plan, name)
