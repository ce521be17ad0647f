from typing import get_args

import click

from gddc.cli.opening import open_node
from gddc.cli.options import answer_options, json_option, node_argument, one_of, person, typed
from gddc.cli.output import echo, echo_json, echo_warnings, page_diff
from gddc.model.errors import GddcError, UsageError
from gddc.state.decide.facts import Progress
from gddc.state.decide.replies import Reply
from gddc.state.ledger.events import Answer
from gddc.state.query.project import Project
from gddc.views.receipt import as_text, receipt_of
from gddc.views.since_answer import since_answer
from gddc.views.work import patch_of, sides_of

_SAID: dict[Answer, str] = {
    "accept": "Accepted {key}.",
    "retry": "Sent {key} back.",
    "block": "Blocked {key}. Its dependents are held.",
}


@click.command(epilog='Example: gddc review store retry --note "Keep the ids stable"')
@node_argument
@click.argument("answer", required=False, type=one_of(get_args(Answer)))
@answer_options
@click.option("--diff", is_flag=True, help="Print the diff of its work.")
@click.option(
    "--since-answer", "since", is_flag=True, help="Only what changed since your last answer."
)
@json_option
def command(
    node: str,
    answer: Answer | None,
    note: str,
    variant: int | None,
    receipt: str,
    by: str | None,
    diff: bool,
    since: bool,
    as_json: bool,
) -> None:
    """Show a node's receipt, or answer it.

    The answer holds for the text and the commit of that receipt. The next run acts on it.
    """
    if answer is None and (note or receipt):
        raise UsageError("give the answer too: accept, retry or block")
    if (diff or since) and (answer or as_json):
        raise UsageError("--diff only prints the diff. Leave out the answer and --json.")
    app, planned = open_node(node)
    if diff or since:
        _print_diff(app.project, app.progress(planned), since)
        return
    if answer:
        reply = Reply("human-review", answer, person(by), typed(note), receipt, variant or 0)
        echo_warnings(app.answer(planned, reply))
    progress = app.progress(planned)
    if as_json:
        echo_json(receipt_of(app.project, progress))
    elif answer is None:
        echo(as_text(receipt_of(app.project, progress)))
    else:
        stop = app.condition(planned)
        then = f" Next: {stop.command}" if stop.command and answer != "block" else ""
        said = _SAID[answer].format(key=planned.key)
        echo(said + (" It is closed." if progress.is_closed else then))


def _print_diff(project: Project, progress: Progress, since: bool) -> None:
    key = progress.node.key
    if since and not any(since_answer(project, unit.facts) for unit in progress.units):
        raise GddcError(f"you have not answered any work of {key} yet. Leave out --since-answer.")
    if patch := patch_of(project, progress.facts, None, since_answer if since else sides_of):
        page_diff(patch)
    else:
        echo("Nothing has changed since your answer." if since else f"{key} has no work.", err=True)
