from datetime import datetime

import click

from gddc.cli.opening import open_app
from gddc.cli.options import duration, json_option, text_option
from gddc.cli.output import echo, echo_json
from gddc.model.errors import UsageError
from gddc.state.ledger.schema import timestamp
from gddc.state.ledger.storage import Ledger
from gddc.views import report


@click.command(epilog="Example: gddc report --by role,model --since 7d")
@click.option(
    "--by", default="node", metavar="NAMES", help=f"Any of {', '.join(report.GROUPS)}, with commas."
)
@text_option("--change", "NODE", "Only this node's calls.")
@text_option("--executor", "NAME", "Only this executor's calls.")
@text_option("--since", "WHEN", "A local date or time, such as 2027-01-31, or an age, such as 7d.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@json_option
def command(by: str, change: str, executor: str, since: str, as_csv: bool, as_json: bool) -> None:
    """Show the tokens, cost and time of agent calls."""
    names = (name.strip().lower().replace("change", "node") for name in by.split(","))
    groups = list(dict.fromkeys(names))
    if unknown := [name for name in groups if name not in report.GROUPS]:
        raise UsageError(f"--by cannot be `{unknown[0]}`. Use any of: {', '.join(report.GROUPS)}")
    app = open_app()
    ledger = Ledger(app.layout)
    found = report.report(ledger, groups, node=change, executor=executor, since=_utc(since))
    if change and not found.rows:
        app.node(change)  # a node that has left the graph has rows; a misspelt one has none
    if as_json:
        echo_json(report.as_json(found))
    else:
        echo(report.as_csv(found) if as_csv else report.as_text(found))


def _utc(since: str) -> str:
    if not since:
        return ""
    try:
        moment = datetime.now() - age if (age := duration(since)) else datetime.fromisoformat(since)
    except ValueError:
        raise UsageError(
            f"--since cannot be `{since}`. Write a date as 2027-01-31, or an age as 7d or 12h."
        ) from None
    return timestamp(moment)
