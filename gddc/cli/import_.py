from pathlib import Path

import click

from gddc.authoring.drafts import root_for
from gddc.authoring.importing import import_plan
from gddc.cli.opening import start_folder
from gddc.cli.options import EXISTING_FILE, person, text_option
from gddc.cli.output import echo


@click.command(epilog="Example: gddc import .beads/issues.jsonl --graph backlog")
@click.argument("file", type=EXISTING_FILE)
@text_option("--graph", "NAME", "The new graph. The default is the tool's name.")
def command(file: Path, graph: str) -> None:
    """Convert a plan from Beads, Task Master, Spec Kit or gdd.

    The file's name says which. On an error it writes nothing.
    """
    person()
    echo("\n".join(import_plan(root_for(start_folder()), file, graph)))
