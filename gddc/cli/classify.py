import click

from gddc.cli.common import complete_node, echo_json, read_project
from gddc.state.project import find_node
from gddc.views.classification import classification


@click.command(epilog="Example: gddc classify export-csv")
@click.argument("node", shell_complete=complete_node)
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
def command(node: str) -> None:
    """Print a node's colour, lane and gates as JSON."""
    project = read_project()
    echo_json(classification(project, find_node(project.plan, node)))
