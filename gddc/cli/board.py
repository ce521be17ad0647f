from pathlib import Path

import click
from rich.console import Console
from rich.table import Table
from rich.text import Text

from gddc.cli.opening import open_app
from gddc.cli.options import graphs_argument, json_option
from gddc.cli.output import echo, echo_json
from gddc.host.files import write_atomically
from gddc.model.text import one_line, plural, some
from gddc.state.query.progress import ProgressReader
from gddc.views import board

_MOST_CARDS = 25
_STYLES = {
    "waiting": "yellow",
    "parked": "bold red",
    "building": "cyan",
    "ready": "green",
    "rejected": "red",
    "rolled-back": "red",
}


@click.command(epilog="Example: gddc board --html")
@graphs_argument
@click.option(
    "--html",
    "page",
    is_flag=False,
    flag_value="",
    metavar="[FILE]",
    help="Write one page with the graph, receipts, diffs and costs. "
    "The default is .gddc/board.html.",
)
@json_option
def command(graphs: tuple[str, ...], page: str | None, as_json: bool) -> None:
    """Show every node by phase."""
    app = open_app()
    app.require_graphs(graphs)
    project = app.project
    shown = ProgressReader(project).of_graphs(graphs)
    if page is not None:
        path = Path(page).absolute() if page else project.layout.state / "board.html"
        write_atomically(path, board.as_html(project, shown).encode())
        echo(f"Wrote {project.layout.shown(path)}")
        return
    phases = board.board_of(project, shown)
    if as_json:
        keys = {name: [card.progress.node.key for card in cards] for name, cards in phases.items()}
        echo_json({"phases": keys})
        return
    console = Console(highlight=False)
    for name, cards in phases.items():
        console.print(Text(f"{name} ({len(cards):,})", "bold"))
        if closed := [card.progress.node.key for card in cards if card.progress.is_closed]:
            console.print(Text(f"  closed: {some(closed)}", "dim"))
        _print_cards(console, [card for card in cards if not card.progress.is_closed])


def _print_cards(console: Console, cards: list[board.Card]) -> None:
    table = Table.grid(padding=(0, 0, 0, 2), pad_edge=True)
    for no_wrap in (True, True, False):
        table.add_column(no_wrap=no_wrap)
    for card in cards[:_MOST_CARDS]:
        node, stop = card.progress.node, card.stop
        is_at_gate = stop.state in ("waiting", "parked", "building")
        state = f"{stop.state} at {stop.gate}" if is_at_gate else stop.state
        style = _STYLES.get(stop.state, "dim")
        table.add_row(Text(node.key), Text(state, style), Text(one_line(node.title)))
    if cards:
        console.print(table)
    if hidden := cards[_MOST_CARDS:]:
        console.print(Text(f"  and {plural(len(hidden), 'more node')}: gddc status", "dim"))
    console.print()
