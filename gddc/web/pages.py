"""The content of each of the desk's pages."""

from urllib.parse import unquote

from gddc.app.app import App
from gddc.app.ticker import Ticker
from gddc.host.shipped import render
from gddc.model.base import Frozen
from gddc.model.errors import BrokenGraphError, GddcError, explained
from gddc.model.plan import PlannedNode
from gddc.model.text import one_line, printable
from gddc.state.decide.facts import Facts
from gddc.state.query.activity import condition
from gddc.state.query.decisions import DecisionRecord, decision_records
from gddc.state.query.progress import with_history
from gddc.state.query.project import Project
from gddc.views import board, report
from gddc.views.agenda import Item, page_of
from gddc.views.cost import cost_of
from gddc.views.diff import files as diff_files
from gddc.views.receipt import receipt_of
from gddc.views.running import running_jobs
from gddc.views.since_answer import since_answer
from gddc.views.work import heads_of, sides_of
from gddc.web import forms
from gddc.web.overview import Overview, link_to

_ITEMS_AT_ONCE = 200
_TAKES_A_NEW_ANSWER = ("blocked", "failed-release", "left-main")


class Page(Frozen):
    title: str
    html: str


def html(template: str, **values: object) -> str:
    return printable(render(f"desk/{template}.html", link_to=link_to, **values))


def page_at(app: App, now: Overview, address: forms.Address, ticker: Ticker | None) -> Page:
    project = app.project
    match address.path:
        case "/":
            shown = slice(address.start, address.start + _ITEMS_AT_ONCE)
            return Page("Inbox", html("inbox", now=now, shown=shown, runs=bool(ticker)))
        case "/live":
            at_work = [
                (card, running_jobs(project, card.progress.node, for_agent=False), _cost(card))
                for card in now.building[:_ITEMS_AT_ONCE]
            ]
            return Page("Live", html("live", now=now, at_work=at_work, ticker=ticker))
        case "/graph":
            everything = now.reader.of_graphs()
            phases, svg = board.board_of(project, everything), board.svg_of(project, everything)
            return Page("Graph", html("graph", board=phases, svg=svg))
        case "/costs":
            tables = {
                by: report.table(project.ledger, by) for by in ("cause", "model", "day", "node")
            }
            return Page("Costs", html("costs", costs=tables, nodes=project.plan.nodes))
    return _node(app, now, app.node(unquote(address.path.removeprefix("/node/"))), address)


def trouble(error: GddcError | OSError) -> Page:
    report = error.report if isinstance(error, BrokenGraphError) else ""
    return Page("Trouble", html("trouble", said=explained(error), report=report))


def _cost(card: board.Card) -> str:
    return cost_of([call for unit in card.progress.units for call in unit.history.calls.ended])


def _node(app: App, now: Overview, node: PlannedNode, address: forms.Address) -> Page:
    project, progress = app.project, with_history(app.project, now.reader.of(node))
    own = [item for item in now.items if item.node.key == node.key]
    if progress.cause in _TAKES_A_NEW_ANSWER:
        own.append(Item("human-review", progress, progress.facts.receipt, 0))
    wanted = address.gate or "human-review"
    item = next((each for each in own if each.gate == wanted), own[0] if own else None)
    link = link_to(node.key, item.gate if item else "")
    at = now.links.index(link) if link in now.links else -1
    variants = progress.facts.variants
    facts = next((v.facts for v in variants if v.node.variant == address.variant), progress.facts)
    since = [] if facts.answer else since_answer(project, facts)
    sides = since if address.since and since else sides_of(project, facts)
    values = {
        "node": node,
        "progress": progress,
        "stop": condition(app.layout, progress),
        "r": receipt_of(project, progress),
        "item": item,
        "own": own,
        "approval": page_of(project, item) if item and not item.is_receipt else "",
        "place": (at + 1, len(now.links)),
        "previous": now.links[at - 1] if at > 0 else "",
        "next": "".join(now.links[at + 1 : at + 2]),
        "variants": [(each, _decisions(project, each.facts)) for each in variants],
        "variant": facts.node.variant,
        "has_since": bool(since),
        "is_since": sides is since,
        "diffs": [(*pair, diff_files.by_risk(project, facts, *pair)) for pair in sides],
    }
    return Page(one_line(node.title), html("node", cost_of=cost_of, **values))


def _decisions(project: Project, facts: Facts) -> list[DecisionRecord]:
    repo = project.work_repo(facts.node.graph).repo
    return [each for head in heads_of(project, facts) for each in decision_records(repo, head)]
