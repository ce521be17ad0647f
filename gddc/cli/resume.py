import click

from gddc.app.launching import refuse_uncommitted
from gddc.cli.launch import launch
from gddc.cli.opening import open_node
from gddc.cli.options import answer_options, node_argument, one_of, person, typed
from gddc.cli.output import echo_warnings
from gddc.state.decide.replies import Reply
from gddc.state.ledger.events import Answer

_ANSWERS: dict[str, Answer] = {"ok": "accept", "polish": "retry", "ko": "block"}


@click.command(epilog="Example: gddc resume export-csv --g4 ok")
@node_argument
@click.option("--g4", required=True, type=one_of(_ANSWERS), help="As accept, retry and block.")
@answer_options
def command(
    node: str, g4: str, note: str, variant: int | None, receipt: str, by: str | None
) -> None:
    """Answer a node's receipt, and launch it."""
    app, planned = open_node(node)
    who = person(by)
    refuse_uncommitted(app.project, [planned])
    reply = Reply("human-review", _ANSWERS[g4], who, typed(note), receipt, variant or 0)
    echo_warnings(app.answer(planned, reply))
    launch(app, [planned], expects_block=g4 == "ko")
