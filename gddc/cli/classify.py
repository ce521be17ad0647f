import click

from gddc.cli.common import echo_json, find_layout
from gddc.cli.compiling import plan_only
from gddc.state.project import Project, find_node
from gddc.views.classification import classification


@click.command(epilog="Example: gddc classify export-csv")
@click.argument("node")
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
def command(node: str) -> None:
    """Print a node's colour, lane and gates as JSON."""
    layout = find_layout()
    project = Project(layout, plan_only(layout))
    echo_json(classification(project, find_node(project.plan, node)))
