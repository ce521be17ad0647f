"""The options and arguments that several commands take."""

import getpass
import os
import re
from collections.abc import Callable, Iterable
from datetime import timedelta
from pathlib import Path
from typing import Any

import click

from gddc.host.git import Git
from gddc.host.layout import Layout
from gddc.model.errors import GddcError
from gddc.model.sources import is_graph
from gddc.model.text import printable


def complete_node(context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    """Completes a node's name in the shell. It reads only file names, so it needs no compile."""
    try:
        root = Layout.find(context.find_root().params.get("folder") or Path()).root
    except GddcError:
        return []
    files = [path for path in root.glob("graphs/*/nodes/*.y*ml") if is_graph(path.parts[-3])]
    names = {f"{path.parts[-3]}/{path.stem}" if "/" in typed else path.stem for path in files}
    return sorted(name for name in names if name.startswith(typed))


def one_of(words: Iterable[str]) -> click.Choice[str]:
    """The type of a parameter that takes one of these words, in any case."""
    return click.Choice(list(words), case_sensitive=False)


def text_option[Command: Callable[..., Any]](
    name: str, metavar: str, help: str
) -> Callable[[Command], Command]:
    """An option that takes some text, and is empty if it is left out."""
    return click.option(name, default="", metavar=metavar, help=help)


def format_option[Command: Callable[..., Any]](
    *formats: str, help: str
) -> Callable[[Command], Command]:
    """`--format`, passed as `kind`. The first format is the default."""
    return click.option(
        "--format", "kind", default=formats[0], type=click.Choice(formats), help=help
    )


EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
node_argument = click.argument("node", shell_complete=complete_node)
graphs_argument = click.argument("graphs", nargs=-1, metavar="[GRAPH]...")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
by_option = click.option(
    "--by", metavar="NAME", help="Who answers. The default is your name in git."
)
note_option = text_option(
    "--note", "TEXT", "Kept in the record, and given to the Builder with a retry."
)
variant_option = click.option(
    "--variant",
    type=click.IntRange(1, 4),
    metavar="N",
    help="The variant of a Spike that is meant.",
)
_receipt_option = text_option(
    "--receipt", "ID", "The receipt that you read. Needed when an unanswered one was replaced."
)


def answer_options[Command: Callable[..., Any]](command: Command) -> Command:
    """The options that go with an answer to a receipt."""
    return note_option(variant_option(_receipt_option(by_option(command))))


def is_agent() -> bool:
    return "GDDC_ROLE" in os.environ


def person(by: str | None = None) -> str:
    """Who runs this command. It refuses an agent, so that none answers by accident."""
    if is_agent():
        raise GddcError(
            "only a person may do this, and GDDC_ROLE says that this is an agent's call"
        )
    try:
        return printable(by or _name_in_git() or getpass.getuser())
    except KeyError, OSError:
        return f"user {os.getuid()}"


def _name_in_git() -> str | None:
    return Git(click.get_current_context().obj).answer("config", "user.name")


def duration(text: str) -> timedelta | None:
    """Reads a length of time such as `90s`, `5m`, `2h`, `7d` or `1w`. None if it is not one."""
    found = re.fullmatch(r"(\d{1,5}(?:\.\d+)?) ?([smhdw])", text.strip().lower())
    units = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
    return timedelta(**{units[found[2]]: float(found[1])}) if found else None


def typed(*words: str) -> str:
    """Words from the command line, as text that can be stored."""
    return printable(" ".join(words)).strip()
