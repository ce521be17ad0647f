"""The `gddc` command, and the one place where errors become exit codes."""

import importlib
import keyword
import sys
from pathlib import Path

import click

from gddc import __version__
from gddc.cli.output import echo_in_colour
from gddc.host import collector, streams
from gddc.model.errors import BrokenGraphError, GddcError, UsageError, explained
from gddc.model.text import printable

# Each lives in the module of its name, which is imported only when it is asked for.
COMMANDS = {
    "Start": ("init", "demo", "import", "skill", "schema"),
    "Plan": ("new-change", "sync", "check", "compile", "classify", "graph", "diff"),
    "Run": ("launch", "heartbeat", "park", "note", "submit"),
    "Decide": ("serve", "sitting", "review", "resume", "gate"),
    "Look": ("status", "logs", "board", "inbox", "report"),
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in COMMANDS.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = cmd_name.replace("-", "_") + "_" * keyword.iskeyword(cmd_name)
        command: click.Command = importlib.import_module(f"gddc.cli.{module}").command
        command.name = cmd_name
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, names in COMMANDS.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            rows = [(str(each.name), each.get_short_help_str(64)) for each in commands]
            with formatter.section(heading):
                formatter.write_dl(rows)


@click.group(
    cls=Commands,
    epilog='Completion: eval "$(_GDDC_COMPLETE=bash_source gddc)", or zsh or fish.',
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.option(
    "-C",
    "folder",
    metavar="DIR",
    default=".",
    help="Look for the root from here.",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
)
@click.version_option(__version__, prog_name="gddc")
@click.pass_context
def gddc(context: click.Context, folder: Path) -> None:
    """Compile a graph of agent work, and answer what its runs leave for you."""
    context.obj = folder


def main() -> None:
    collector.relax()
    streams.make_safe()
    try:
        gddc(prog_name="gddc")
    except (GddcError, OSError) as error:
        if isinstance(error, BrokenGraphError):
            echo_in_colour(error.report)
        click.echo(f"error: {printable(explained(error))}", err=True)
        sys.exit(2 if isinstance(error, UsageError) else 1)
