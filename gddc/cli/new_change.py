import sys

import click

from gddc.app import node_cache
from gddc.app.compiling import write
from gddc.authoring.drafts import root_for
from gddc.authoring.new_change import create
from gddc.cli.opening import start_folder
from gddc.cli.options import json_option, one_of, person, text_option, typed
from gddc.cli.output import echo, echo_json, echo_warnings
from gddc.model.errors import UsageError
from gddc.model.node import COLORS, KINDS
from gddc.state.query.project import Project
from gddc.views.classification import classification, in_words
from gddc.views.folder_hints import folder_warnings


class TakesManyPaths(click.Command):
    """A command that accepts `--paths a b c`, which click has no form for."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spread: list[str] = []
        for word in args:
            follows_a_path = spread[-2:-1] == ["--paths"] and not word.startswith("-")
            spread += ["--paths", word] if follows_a_path else [word]
        return super().parse_args(ctx, spread)


@click.command(
    cls=TakesManyPaths,
    epilog='Example: gddc new-change export-csv --title "CSV" --paths "src/**" "tests/**"',
)
@click.argument("node")
@click.option("--title", required=True, help="What it is about, in a few words.")
@click.option("--paths", multiple=True, metavar="PATH...", help="The scope. Quote patterns.")
@click.option(
    "--type",
    "kind",
    default="Feature",
    type=one_of(KINDS),
    metavar="|".join(KINDS),
    help="The kind of work.",
)
@click.option("--min-color", type=one_of(COLORS), help="Raise its colour to this.")
@click.option(
    "--resumable", is_flag=True, help="Another agent could pick it up from its record alone."
)
@click.option(
    "--option",
    "options",
    multiple=True,
    metavar="TEXT",
    help="One variant of a Spike. Give 2 to 4.",
)
@click.option(
    "--variants", type=int, metavar="N", help="Build a Spike N times from the same brief."
)
@click.option(
    "--depends-on",
    multiple=True,
    metavar="NODE",
    help="A node that it waits for. Repeat it for more.",
)
@text_option("--plan", "TEXT", "The plan that a red node needs.")
@text_option("--changelog", "TEXT", "Its changelog line. The default is the title.")
@text_option("--graph", "NAME", "Its graph, if there are several. NODE may also be GRAPH/ID.")
@json_option
def command(
    node: str,
    title: str,
    paths: tuple[str, ...],
    kind: str,
    min_color: str | None,
    resumable: bool,
    options: tuple[str, ...],
    variants: int | None,
    depends_on: tuple[str, ...],
    plan: str,
    changelog: str,
    graph: str,
    as_json: bool,
) -> None:
    """Write a node, make its branch, and print its gates.

    When piped, it prints JSON.
    """
    person()
    if options and variants is not None:
        raise UsageError(
            "--option and --variants do not go together: one variant for each option, or n "
            "variants of the same brief"
        )
    named_graph, _, node_id = node.rpartition("/")
    if (options or variants is not None) and kind != "Spike":
        raise UsageError(
            f"only a Spike has variants, and {node_id} is a {kind}: add --type Spike, or leave "
            "out --option and --variants"
        )
    values: dict[str, object] = {
        "title": typed(title),
        "kind": kind if kind != "Feature" else None,
        "depends_on": list(depends_on),
        "paths": list(paths),
        "min_color": min_color,
        "resumable": resumable,
        "options": list(options),
        "variants": variants,
        "plan": typed(plan),
        "changelog": typed(changelog),
    }
    layout = root_for(start_folder())
    compilation, key = create(
        layout, named_graph or graph, node_id, values, node_cache.load(layout)
    )
    write(layout, compilation.draft, compilation.contracts, needs_dodo=False)
    planned = compilation.draft.nodes[key]
    echo(f"Wrote {layout.shown(layout.root / planned.file)}", err=True)
    project = Project(layout, compilation.draft)
    echo_warnings(folder_warnings(project, [planned]))
    if as_json or not sys.stdout.isatty():
        echo_json(classification(project, planned))
    else:
        echo(in_words(project, planned))
