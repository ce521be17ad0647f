"""Every node by phase, in the terminal or as one page."""

from collections.abc import Sequence
from typing import Literal

from gddc.backends.dot import draw
from gddc.host.shipped import render
from gddc.model.base import Frozen
from gddc.model.text import one_line
from gddc.state.decide.facts import Progress
from gddc.state.decide.stops import Stop
from gddc.state.query.activity import condition
from gddc.state.query.progress import with_history
from gddc.state.query.project import Project
from gddc.views import report
from gddc.views.drawing import MOST_NODES, drawing_of
from gddc.views.receipt import receipt_of
from gddc.views.work import patch_of

Phase = Literal["Discover", "Build", "Release", "Done"]

_MOST_RECEIPTS, _LONGEST_PATCH = 300, 200_000


class Card(Frozen, gc=True):
    progress: Progress
    stop: Stop


def board_of(project: Project, shown: Sequence[Progress]) -> dict[Phase, list[Card]]:
    board: dict[Phase, list[Card]] = {"Discover": [], "Build": [], "Release": [], "Done": []}
    for progress in shown:
        stop = condition(project.layout, progress)
        board[_phase(progress, stop)].append(Card(progress, stop))
    for cards in board.values():
        cards.sort(key=lambda card: card.stop.state in ("pending", "deferred"))
    return board


def _phase(progress: Progress, stop: Stop) -> Phase:
    history = progress.history
    if stop.state == "closed":
        return "Done"
    if stop.state in ("rejected", "rolled-back"):  # its next step is a `retry`
        return "Build" if history.work.head or history.main.has_landed else "Discover"
    is_built = history.main.final or stop.gate in ("pre", "human-review", "merge", "release")
    if is_built and stop.state != "parked":
        return "Release"
    has_begun = history.work.head or history.attempt.parked or stop.state == "building"
    return "Build" if has_begun else "Discover"


def svg_of(project: Project, shown: Sequence[Progress]) -> str:
    """The drawing of these nodes, or of the open ones if all are too many, or else nothing."""
    drawn = shown if len(shown) <= MOST_NODES else [each for each in shown if not each.is_closed]
    if not 0 < len(drawn) <= MOST_NODES:
        return ""
    svg = draw(drawing_of(project, drawn), "svg", links=True).decode()
    return svg[svg.find("<svg") :]


def as_html(project: Project, shown: Sequence[Progress]) -> str:
    board = board_of(project, shown)
    cards = [*board["Release"], *board["Build"], *board["Done"], *board["Discover"]]
    detailed = [with_history(project, card.progress) for card in cards[:_MOST_RECEIPTS]]
    details = [
        (each.node, receipt_of(project, each), patch_of(project, each.facts, _LONGEST_PATCH))
        for each in detailed
    ]
    return render(
        "board.html",
        name=one_line(project.layout.root.name),
        board=board,
        svg=svg_of(project, shown),
        details=details,
        detailed={each.node.key for each in detailed},
        costs={by: report.table(project.ledger, by) for by in ("node", "model")},
    )
