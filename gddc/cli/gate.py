import click

from gddc.cli.opening import open_app
from gddc.cli.options import by_option, complete_node, note_option, one_of, person, typed
from gddc.cli.output import echo
from gddc.model.plan import NODE_GATES, Gate
from gddc.state.decide.gate import approvals_among
from gddc.state.decide.replies import Reply
from gddc.state.ledger.events import Answer

_GATES: dict[str, Gate] = {"zones": "zones"}
_GATES |= {approval.word: gate for gate, approval in approvals_among(NODE_GATES).items()}
_ANSWERS: dict[str, Answer] = {"accept": "accept", "block": "block", "ok": "accept", "ko": "block"}


@click.command(epilog="Example: gddc gate G1 accept export-csv")
@click.argument("gate", metavar="|".join(_GATES), type=one_of(_GATES))
@click.argument("verdict", metavar="accept|block", type=one_of(_ANSWERS))
@click.argument("node", required=False, shell_complete=complete_node)
@note_option
@by_option
def command(gate: str, verdict: str, node: str | None, note: str, by: str | None) -> None:
    """Approve a node's scenarios or plan, or the red zones.

    The approval holds for their content as it is now.
    """
    app = open_app()
    planned = app.node(node) if node else None
    reply = Reply(_GATES[gate], _ANSWERS[verdict], person(by), typed(note))
    app.answer(planned, reply)
    echo(f"{gate}: {verdict}{f' for {planned.key}' if planned else ''}, by {reply.by}")
