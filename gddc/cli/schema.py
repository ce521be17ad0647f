import click

from gddc.authoring.schemas import node_schema, rules_schema
from gddc.cli.options import one_of
from gddc.cli.output import echo_json


@click.command(epilog="Example: gddc schema node > graphs/_node.schema.json")
@click.argument("kind", default="node", type=one_of(["node", "rules"]))
def command(kind: str) -> None:
    """Print the JSON Schema of a node or the rules, for editors."""
    echo_json(node_schema() if kind == "node" else rules_schema())
