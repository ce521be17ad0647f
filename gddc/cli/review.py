from typing import get_args

import click

from gddc.cli.opening import open_node
from gddc.cli.options import (
    by_option,
    complete_node,
    json_option,
    note_option,
    person,
    receipt_option,
    typed,
    variant_option,
)
from gddc.cli.output import echo, echo_json
from gddc.model.errors import UsageError
from gddc.model.plan import PlannedNode
from gddc.state.answers import record_reply
from gddc.state.decide.replies import Reply
from gddc.state.ledger.events import Answer
from gddc.state.query.activity import condition
from gddc.state.query.progress import progress_of, with_history
from gddc.state.query.project import Project
from gddc.state.query.release_log import replaced_in_pre
from gddc.views import receipt as receipts
from gddc.views.inbox import save_inbox

_THEN: dict[Answer, str] = {
    "accept": "Accepted {key}.",
    "retry": "Sent {key} back.",
    "block": "Blocked {key}. Its dependents are held.",
}


@click.command(epilog='Example: gddc review store retry --note "Keep the ids stable"')
@click.argument("node", shell_complete=complete_node)
@click.argument("answer", required=False, type=click.Choice(get_args(Answer), case_sensitive=False))
@note_option
@variant_option
@receipt_option
@by_option
@json_option
def command(
    node: str,
    answer: Answer | None,
    note: str,
    variant: int | None,
    receipt: str,
    by: str | None,
    as_json: bool,
) -> None:
    """Show a node's receipt, or answer it.

    The answer holds for the text and the commit of that receipt. The next run acts on it.
    """
    if answer is None and (note or receipt):
        raise UsageError("give the answer too: accept, retry or block")
    project, planned = open_node(node)
    if answer:
        reply = Reply("human-review", answer, person(by), typed(note), receipt, variant or 0)
        answer_receipt(project, planned, reply)
    progress = with_history(project, progress_of(project, planned))
    if as_json:
        echo_json(receipts.receipt_of(project, progress))
    elif answer is None:
        echo(receipts.as_text(receipts.receipt_of(project, progress)))
    else:
        stop = condition(project.layout, progress)
        then = f" Next: {stop.command}" if stop.command and answer != "block" else ""
        said = _THEN[answer].format(key=planned.key)
        echo(said + (" It is closed." if progress.is_closed else then))


def answer_receipt(project: Project, node: PlannedNode, reply: Reply) -> None:
    other = replaced_in_pre(project, progress_of(project, node).facts)
    record_reply(project, node, reply)
    if other:
        echo(f"warning: {other} had replaced {node.key} in pre.", err=True)
    save_inbox(project, progress_of(project, node))
