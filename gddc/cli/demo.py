import shlex
import subprocess
import sys
import sysconfig
import tempfile
from contextlib import closing
from pathlib import Path

import click

from gddc.app.app import App
from gddc.authoring.example import copy_example
from gddc.cli.output import echo
from gddc.host.layout import DODO
from gddc.host.sandbox import bubblewrap, choice
from gddc.model.errors import GddcError
from gddc.state.query.progress import ProgressReader


@click.command(epilog="Example: gddc demo try-gddc")
@click.argument("folder", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.option("--no-run", is_flag=True, help="Only make the copy.")
def command(folder: Path | None, no_run: bool) -> None:
    """Play the example on a copy, up to its first reviews.

    The copy goes in FOLDER, or in a new temporary folder. Its agents replay prepared edits, so it
    needs no login and costs nothing.
    """
    root = (folder or Path(tempfile.mkdtemp(prefix="gddc-demo-"))).resolve()
    sandbox = choice.available()
    copy_example(root, confined=sandbox is not None, shares_network=sandbox is not bubblewrap)
    echo(f"The example is copied to {root}: a graph, and the program `notes` that it extends.")
    echo("Its Builder and Reviewer replay prepared edits and verdicts. No model is called.")
    if sandbox:
        echo(f"They run under {sandbox.NAME}.")
    else:
        echo("This machine has no sandbox, so the replay runs unconfined.")
    if sandbox is not bubblewrap:
        echo(
            f"Without bubblewrap they share the machine's network. {choice.how_to_get_bubblewrap()}"
        )
    if no_run:
        return
    echo("Three of its nodes share files on purpose: gddc warns of that, and then reconciles them.")
    programs = _programs()
    for name, *words in (("gddc", "compile"), ("doit",)):
        echo(f"\n$ {shlex.join([name, *words])}")
        subprocess.run([programs / name, *words], cwd=root, check=False)
    with closing(App(root)) as app:
        reached = ProgressReader(app.project).of_graphs()
    waiting = [each.node.key for each in reached if each.cause == "receipt"]
    if not waiting:
        raise GddcError("the example did not reach a review. The lines above say why.")
    where = f"in {root} with {programs} on PATH"
    echo(f"\nNothing has landed yet. The short commands above work {where}.")
    echo("These work from anywhere. They show a receipt, accept all, and go on:")
    gddc = [str(programs / "gddc"), "-C", str(root), "review"]
    lines = [[*gddc, waiting[0]], *([*gddc, key, "accept"] for key in waiting)]
    for line in (*lines, [str(programs / "doit"), "-f", str(root / DODO)]):
        echo(f"  {shlex.join(line)}")
    echo("Or review it in a browser, where each accept lands at once:")
    echo(f"  {shlex.join([*gddc[:-1], 'serve', '--run'])}")


def _programs() -> Path:
    """The folder of `gddc` and `doit`. An installer such as pipx links only `gddc` on PATH."""
    beside = Path(sys.argv[0]).resolve().parent
    return beside if (beside / "doit").exists() else Path(sysconfig.get_path("scripts"))
