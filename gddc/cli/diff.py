import click

from gddc.app.compiling import require_plan
from gddc.backends import diff_text
from gddc.backends.compare import Revision, compare
from gddc.cli.opening import open_app
from gddc.cli.options import format_option, json_option
from gddc.cli.output import echo, echo_json
from gddc.compiler.node_files import ReadNodes
from gddc.compiler.pipeline import compile_sources
from gddc.host import trees
from gddc.host.repo import Repo
from gddc.host.revisions import read_revisions
from gddc.host.sources import surroundings
from gddc.model.errors import UsageError
from gddc.model.sources import OWN_TEMPLATES
from gddc.state.ledger.storage import Ledger
from gddc.state.query.closed_nodes import closed_by
from gddc.state.query.main_log import read_log
from gddc.views.investment import investment


@click.command(epilog="Example: gddc diff origin/main > plan.md")
@click.argument("base")
@click.argument("head", default="HEAD")
@format_option("markdown", "text", "json", help="The default is Markdown, for a pull request.")
@json_option
def command(base: str, head: str, kind: str, as_json: bool) -> None:
    """Show what a revision does to the plan.

    It compiles both commits from git's objects, so edits that are not committed do not count.
    Whatever weakens a guard comes first.
    """
    layout = open_app().layout
    repo, ledger = Repo(layout.root, must_be_top=False), Ledger(layout)
    like = surroundings(layout.root)
    base, head = _commit(repo, base), _commit(repo, head)
    sources = read_revisions(repo, [base, head], like)
    read: ReadNodes = {}
    before, after = (compile_sources(each, read) for each in sources)
    require_plan(after, sources[1])
    closed = closed_by(ledger, read_log(repo, base))
    old, new = (Revision(each.draft, each.contracts, closed) for each in (before, after))
    briefs = [each.path for each in trees.changes(repo, base, head, like.prefix + OWN_TEMPLATES)]
    changes = compare(old, new, lambda key: investment(ledger, key), briefs)
    if as_json or kind == "json":
        compared = {"base": base, "head": head, "base_compiles": before.plan is not None}
        echo_json(compared | {"changes": diff_text.as_json(changes)})
        return
    if before.plan is None:
        echo("The base does not compile. This compares with what could be read of it.\n ")
    if kind == "text":
        echo(diff_text.as_text(changes))
    else:
        echo(diff_text.as_markdown(changes, old.plan, new.plan))


def _commit(repo: Repo, name: str) -> str:
    commit = repo.commit_of(name)
    if commit is None:
        raise UsageError(f"{repo.top} has no commit `{name}`. Fetch it first.")
    return commit
