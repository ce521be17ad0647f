import click

from gddc.cli import common
from gddc.cli.common import complete_node
from gddc.cli.launch import launch
from gddc.cli.review import answer_receipt
from gddc.runtime.launch import refuse_uncommitted
from gddc.state.answers import Reply
from gddc.state.events import Answer

_ANSWERS: dict[str, Answer] = {"ok": "accept", "polish": "retry", "ko": "block"}


@click.command(epilog="Example: gddc resume export-csv --g4 ok")
@click.argument("node", shell_complete=complete_node)
@click.option(
    "--g4",
    required=True,
    type=click.Choice(list(_ANSWERS), case_sensitive=False),
    help="As accept, retry and block.",
)
@common.note_option
@common.variant_option
@common.receipt_option
@common.by_option
def command(
    node: str, g4: str, note: str, variant: int | None, receipt: str, by: str | None
) -> None:
    """Answer a node's receipt, and launch it."""
    project, planned = common.open_node(node)
    who = common.person(by)
    refuse_uncommitted(project, [planned])
    answer_receipt(
        project,
        planned,
        Reply("human-review", _ANSWERS[g4], who, common.typed(note), receipt, variant or 0),
    )
    launch(project, [planned], expects_block=g4 == "ko")
