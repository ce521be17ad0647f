import sys
import textwrap

import click
from rich.console import Console
from rich.text import Text

from gddc.app.app import App
from gddc.cli.opening import open_app
from gddc.cli.options import by_option, complete_node, person, typed
from gddc.model.errors import GddcError
from gddc.model.text import plural
from gddc.state.decide.replies import Reply
from gddc.state.ledger.events import Answer
from gddc.state.query.project import Project
from gddc.views.agenda import Item, agenda, page_of
from gddc.views.work import patch_of

_AT_A_RECEIPT: dict[str, Answer] = {"a": "accept", "r": "retry", "b": "block"}
_AT_A_RECEIPT |= {"o": "accept", "p": "retry", "k": "block"}  # gdd's OK, polish and KO
_AT_AN_APPROVAL: dict[str, Answer] = {"a": "accept", "c": "block"}
_APPROVAL_VERBS = {"accept": "Approve", "block": "Ask for changes to"}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan", "d": "bold"}
_DIFF_LINES, _LONGEST_DIFF = 80, 5_000_000


@click.command(epilog="Example: gddc sitting")
@click.argument("node", required=False, shell_complete=complete_node)
@by_option
def command(node: str | None, by: str | None) -> None:
    """Go through all that waits for you, a key each."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise GddcError(
            "a sitting needs a terminal. "
            "Without one, use `gddc status`, `gddc gate` and `gddc review`."
        )
    console, who = Console(highlight=False, soft_wrap=True), person(by)
    seen: set[tuple[str, str, str]] = set()
    app, answered = open_app(), 0
    while True:
        items = agenda(app.project, app.node(node) if node else None)
        items = [item for item in items if _identity(item) not in seen]
        if not items:
            break
        seen.add(_identity(items[0]))
        diff = _show(console, app.project, items[0], len(items) - 1)
        reply = _ask(console, items[0], diff, who)
        app.close()  # the graph may have changed while the person was reading
        if reply == "quit":
            break
        answered += isinstance(reply, Reply) and _record(console, app, items[0], reply)
    if answered:
        console.print(f"\n{plural(answered, 'answer')} recorded. Next: doit")
    else:
        console.print("Nothing was answered." if seen else "Nothing waits for you.")


def _identity(item: Item) -> tuple[str, str, str]:
    """Tells items apart across readings. The red zones belong to no one node."""
    return item.gate, "" if item.gate == "zones" else item.node.key, item.seen


def _show(console: Console, project: Project, item: Item, left: int) -> list[str]:
    """Prints the item and the start of its diff. Gives all the lines of the diff."""
    heading = f"{item.heading} · unblocks {plural(item.unblocks, 'node')} · {left} more to go"
    console.print()
    console.rule(Text(heading, "bold"), align="left")
    for line in page_of(project, item).rstrip().splitlines():
        margin = " " * (len(line) - len(line.lstrip()) + 3)
        text = textwrap.fill(line, console.width, subsequent_indent=margin, break_on_hyphens=False)
        console.print(Text(text))
    facts = item.progress.facts
    diff = patch_of(project, facts, _LONGEST_DIFF).splitlines() if item.is_receipt else []
    if diff:
        console.print(Text("\nDiff"), _coloured(diff[:_DIFF_LINES]), sep="\n")
    if hidden := diff[_DIFF_LINES:]:
        console.print(Text(f"... and {plural(len(hidden), 'more line')}: press d", "bold"))
    return diff


def _ask(console: Console, item: Item, diff: list[str], who: str) -> Reply | str:
    answers, offered = _AT_AN_APPROVAL, ["[a]pprove", "ask for [c]hanges"]
    if item.is_receipt:
        answers = {key: answer for key, answer in _AT_A_RECEIPT.items() if answer in item.answers}
        offered = [f"[{answer[0]}]{answer[1:]}" for answer in item.answers]
    while True:
        key = _key(console, "  ".join([*offered, *["[d]iff"] * bool(diff), "[s]kip", "[q]uit"]))
        if key in ("s", "q"):
            return "quit" if key == "q" else "skip"
        if key == "d" and diff:
            click.echo_via_pager("\n".join(diff))
        elif key in answers and (reply := _confirmed(console, item, answers[key], who)):
            return reply


def _confirmed(console: Console, item: Item, answer: Answer, who: str) -> Reply | None:
    variants, variant = item.progress.facts.variants, 0
    if item.is_receipt and variants and answer != "block":
        variant = click.prompt("Which variant? Its number", type=click.IntRange(1, len(variants)))
    wants_note = answer != "accept" or bool(variant)
    note = typed(click.prompt("Note", default="", show_default=False)) if wants_note else ""
    verb = answer.capitalize() if item.is_receipt else _APPROVAL_VERBS[answer]
    what = "red zones" if item.gate == "zones" else f"{item.heading.lower()} of {item.node.key}"
    which = f", variant {variant}" if variant else ""
    if _key(console, f"{verb} the {what}{which}? [y/n]") != "y":
        return None
    return Reply(item.gate, answer, who, note, item.seen, variant)


def _record(console: Console, app: App, item: Item, reply: Reply) -> bool:
    try:
        app.answer(app.node(item.node.key), reply)
    except GddcError as error:
        console.print(Text(f"Not recorded: {error}", "bold red"))
        return False
    return True


def _key(console: Console, prompt: str) -> str:
    console.print(Text(f"\n{prompt} ", "bold"), end="")
    key = click.getchar()[:1].lower()
    console.print(key if key.isalnum() else "")
    return key


def _coloured(lines: list[str]) -> Text:
    return Text("\n").join(Text(line, _DIFF_STYLES.get(line[:1], "")) for line in lines)
