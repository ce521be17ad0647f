"""What the commands share: the root, the plan, who is asking, and how to print."""

import getpass
import os
import re
from datetime import timedelta
from pathlib import Path

import click
import msgspec

from gddc.host import plan_store
from gddc.host.layout import Layout
from gddc.model.errors import GddcError, StalePlanError, UsageError
from gddc.model.plan import Plan, PlannedNode
from gddc.model.sources import is_graph
from gddc.model.text import printable, some
from gddc.state.project import Project, find_node

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
by_option = click.option("--by", metavar="NAME", help="Who answers. The default is your login.")
note_option = click.option(
    "--note",
    default="",
    metavar="TEXT",
    help="Kept in the record, and given to the Builder with a retry.",
)
variant_option = click.option(
    "--variant",
    type=click.IntRange(1, 4),
    metavar="N",
    help="The variant of a Spike that is meant.",
)
receipt_option = click.option(
    "--receipt",
    default="",
    metavar="ID",
    help="The receipt that you read. Needed when an unanswered one was replaced.",
)


def start_folder() -> Path:
    folder: Path = click.get_current_context().obj
    return folder


def find_layout() -> Layout:
    return Layout.find(start_folder())


def open_project() -> Project:
    """The project, compiled first if its sources have changed."""
    layout = find_layout()
    try:
        plan: Plan = plan_store.load(layout).plan
    except StalePlanError:
        from gddc.cli.compiling import compile_and_write

        plan = compile_and_write(layout, quiet=True)
    return Project(layout, plan)


def read_project() -> Project:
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


def complete_node(context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    """From the files' names, which needs no compile."""
    try:
        root = Layout.find(context.find_root().params.get("folder") or Path()).root
    except GddcError:
        return []
    files = [path for path in root.glob("graphs/*/nodes/*.y*ml") if is_graph(path.parts[-3])]
    names = {f"{path.parts[-3]}/{path.stem}" if "/" in typed else path.stem for path in files}
    return sorted(name for name in names if name.startswith(typed))


def open_node(name: str) -> tuple[Project, PlannedNode]:
    project = open_project()
    return project, find_node(project.plan, name)


def person(by: str | None = None) -> str:
    """The name to record. It also keeps an unconfined agent from answering by accident."""
    if "GDDC_ROLE" in os.environ:
        raise GddcError(
            "only a person may do this, and GDDC_ROLE says that this is an agent's call"
        )
    try:
        return printable(by or getpass.getuser())
    except (KeyError, OSError):
        return f"user {os.getuid()}"


def duration(text: str) -> timedelta | None:
    """`90s`, `5m`, `2h`, `7d` or `1w`."""
    found = re.fullmatch(r"(\d{1,5}(?:\.\d+)?) ?([smhdw])", text.strip().lower())
    units = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
    return timedelta(**{units[found[2]]: float(found[1])}) if found else None


def typed(*words: str) -> str:
    """Words from the command line, as text that can be stored."""
    return printable(" ".join(words)).strip()


def echo(text: str, *, err: bool = False) -> None:
    click.echo(printable(text).rstrip("\n"), err=err)


def echo_json(value: object) -> None:
    click.echo(msgspec.json.format(msgspec.json.encode(value), indent=2))
