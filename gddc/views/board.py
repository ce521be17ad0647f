"""Every node by phase, in the terminal or as one page."""

from collections.abc import Sequence
from typing import Literal

from gddc.backends.dot import draw
from gddc.host.shipped import render
from gddc.model.base import Frozen
from gddc.model.text import one_line
from gddc.state.decide.facts import Standing
from gddc.state.decide.steps import Stop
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
    standing: Standing
    stop: Stop


def board_of(project: Project, standings: Sequence[Standing]) -> dict[Phase, list[Card]]:
    board: dict[Phase, list[Card]] = {"Discover": [], "Build": [], "Release": [], "Done": []}
    for standing in standings:
        stop = condition(project.layout, standing)
        board[_phase(standing, stop)].append(Card(standing, stop))
    for cards in board.values():
        cards.sort(key=lambda card: card.stop.state in ("pending", "deferred"))
    return board


def _phase(standing: Standing, stop: Stop) -> Phase:
    history = standing.history
    if stop.state in ("closed", "rejected", "rolled-back"):
        return "Done"
    if stop.state != "parked" and (
        history.final or stop.gate in ("pre", "human-review", "merge", "release")
    ):
        return "Release"
    return "Build" if history.head or history.parked or stop.state == "building" else "Discover"


def as_html(project: Project, standings: Sequence[Standing]) -> str:
    board = board_of(project, standings)
    drawn = (
        standings
        if len(standings) <= MOST_NODES
        else [each for each in standings if not each.is_closed]
    )
    svg = (
        draw(drawing_of(project, drawn), "svg", links=True).decode()
        if 0 < len(drawn) <= MOST_NODES
        else ""
    )
    phases: tuple[Phase, ...] = ("Release", "Build", "Done", "Discover")
    detailed = [
        with_history(project, card.standing)
        for phase in phases
        for card in board[phase][:_MOST_RECEIPTS]
    ][:_MOST_RECEIPTS]
    details = [
        (each.node, receipt_of(project, each), patch_of(project, each.situation, _LONGEST_PATCH))
        for each in detailed
    ]
    costs = {
        name: report.as_rows(report.report(project.ledger, [name], node="", executor="", since=""))
        for name in ("node", "model")
    }
    return render(
        "board.html",
        name=one_line(project.layout.root.name),
        board=board,
        svg=svg[svg.find("<svg") :],
        details=details,
        detailed={each.node.key for each in detailed},
        costs=costs,
    )
