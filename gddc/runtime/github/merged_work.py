"""What a merged pull request has put on main."""

from gddc.host.repo import Repo
from gddc.model.errors import NotYetError
from gddc.state.ledger.events import Head
lazy from gddc.host.github.repo import PullRequest


def merged_work(repo: Repo, pull: PullRequest) -> Head:
    """Reads it from a fetched main. Without the pull request's head, only one commit is known."""
    merged = pull.merged_as
    if not repo.commit_of(merged):
        raise NotYetError(f"{pull.url} is merged as {merged[:10]}, which main does not have yet")
    before, tree = repo.commit_of(f"{merged}^") or merged, repo.tree_of(merged)
    # A merge by rebase copies each commit, and GitHub names only the last.
    own = _authored(repo, "--no-merges", f"{before}..{pull.head}")
    if own and own == _authored(repo, "--first-parent", f"-{len(own)}", merged):
        before = repo.commit_of(f"{merged}~{len(own)}") or before
    return Head(merged, before, tree, tree)


def _authored(repo: Repo, *selection: str) -> list[str]:
    """What a rebase keeps of each commit."""
    log = repo.git.answer("log", "--format=%at %ae %s", *selection, "--")
    return sorted((log or "").splitlines())
