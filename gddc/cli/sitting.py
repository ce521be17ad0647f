import sys
import textwrap

import click
from rich.console import Console
from rich.text import Text

from gddc.app.app import App
from gddc.cli.opening import open_app
from gddc.cli.options import by_option, complete_node, person, typed
from gddc.cli.output import coloured_diff, page_diff
from gddc.model.errors import GddcError
from gddc.model.text import plural
from gddc.state.decide.replies import Reply
from gddc.state.ledger.events import Answer
from gddc.state.query.project import Project
from gddc.views.agenda import Item, agenda, headline_of, page_of
from gddc.views.since_answer import since_answer
from gddc.views.work import patch_of, sides_of

_KEYS: dict[str, Answer] = {"a": "accept", "r": "retry", "b": "block"}
_KEYS |= {"o": "accept", "p": "retry", "k": "block", "c": "block"}  # OK, polish, KO, changes
_DIFF_KEYS = {"d": "[d]iff", "n": "[n]ew since your answer"}
_LONGEST_DIFF = 20_000_000
_OWN_LINES = 6
"""The heading, the prompt, and the space around them."""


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
        reply = _ask(console, app.project, items[0], len(items) - 1, who)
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


def _show(console: Console, project: Project, item: Item, left: int, diff: str) -> None:
    """Prints the item, and its diff only if that pushes none of it off the screen."""
    heading = f"{item.heading} · unblocks {plural(item.unblocks, 'node')} · {left} more to go"
    lines = []
    for line in page_of(project, item).rstrip().splitlines():
        margin = " " * (len(line) - len(line.lstrip()) + 3)
        wrapped = textwrap.wrap(
            line, console.width, subsequent_indent=margin, break_on_hyphens=False
        )
        lines += wrapped or [""]
    console.print()
    console.rule(Text(heading, "bold"), align="left")
    console.print(Text("\n".join(lines)))
    room = console.height - len(lines) - _OWN_LINES
    rows = sum(len(line) // console.width + 1 for line in diff.splitlines())
    if diff and rows <= room:
        click.echo(f"\nDiff\n{coloured_diff(diff.rstrip())}")
    elif diff:
        console.print(
            Text(f"\nThe diff has {plural(len(diff.splitlines()), 'line')}: press d", "bold")
        )
    if room < 0:  # its top has scrolled away
        console.print(Text(headline_of(item), "bold"))


def _ask(console: Console, project: Project, item: Item, left: int, who: str) -> Reply | str:
    """Shows the item, and shows it again each time that the pager has been closed."""
    facts, has_work = item.progress.facts, item.is_receipt
    diffs = {
        key: patch
        for key, sides in (("d", sides_of), ("n", since_answer))
        if has_work and (patch := patch_of(project, facts, _LONGEST_DIFF, sides))
    }
    answers = {key: answer for key, answer in _KEYS.items() if answer in item.answers}
    offered = [f"[{answer[0]}]{answer[1:]}" for answer in item.answers]
    offered += (*map(_DIFF_KEYS.__getitem__, diffs), "[s]kip", "[q]uit")
    _show(console, project, item, left, diffs.get("d", ""))
    while True:
        key = _key(console, "  ".join(offered))
        if key in ("s", "q"):
            return "quit" if key == "q" else "skip"
        if key in diffs:
            page_diff(diffs[key])
            _show(console, project, item, left, diffs.get("d", ""))
        elif key in answers and (reply := _confirmed(console, item, answers[key], who)):
            return reply


def _confirmed(console: Console, item: Item, answer: Answer, who: str) -> Reply | None:
    variants, variant = item.progress.facts.variants, 0
    if item.progress.cause == "receipt" and item.is_receipt and variants and answer != "block":
        variant = click.prompt("Which variant? Its number", type=click.IntRange(1, len(variants)))
    wants_note = answer != "accept" or bool(variant)
    note = typed(click.prompt("Note", default="", show_default=False)) if wants_note else ""
    what = "red zones" if item.gate == "zones" else f"{item.heading.lower()} of {item.node.key}"
    which = f", variant {variant}" if variant else ""
    if _key(console, f"{answer.capitalize()} the {what}{which}? [y/n]") != "y":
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
