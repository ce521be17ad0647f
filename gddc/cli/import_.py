import click

from gddc.authoring.drafts import root_for
from gddc.authoring.importing import import_issues, import_plan
from gddc.cli.opening import start_folder
from gddc.cli.options import EXISTING_FILE, person, text_option
from gddc.cli.output import echo
from gddc.model.errors import UsageError
from gddc.model.node import GITHUB_REPO


@click.command(epilog="Example: gddc import github:acme/shop --label ready")
@click.argument("source", metavar="FILE|github:OWNER/REPO", type=click.Path(readable=False))
@text_option("--graph", "NAME", "Its graph. The default is the tool's name, or the feature's.")
@click.option(
    "--label", "labels", multiple=True, metavar="L", help="Only issues with each such label."
)
def command(source: str, graph: str, labels: tuple[str, ...]) -> None:
    """Make nodes of GitHub's issues, or of another tool's plan.

    A file's name says whether it is from Beads, Task Master, Spec Kit or gdd. From GitHub it takes
    the open issues that have no node yet. On an error it writes nothing.
    """
    person()
    layout, repo = root_for(start_folder()), source.removeprefix("github:")
    if repo == source and "://" not in source:
        if labels:
            raise UsageError("--label picks issues, so it goes only with github:OWNER/REPO")
        summary = import_plan(layout, EXISTING_FILE(source), graph)
    elif not GITHUB_REPO.fullmatch(repo):
        raise UsageError(f"`{source}` names no repo. Write github:OWNER/REPO.")
    elif not all(map(str.strip, labels)):  # GitHub would take that for no filter
        raise UsageError("--label is empty. Name a label, or leave it out.")
    else:
        summary = import_issues(layout, repo, labels, graph)
    echo("\n".join(summary))
