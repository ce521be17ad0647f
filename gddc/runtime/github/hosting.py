"""A work repo's remote, and the GitHub behind it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from gddc.host.git import GitError
from gddc.host.github.address import address_of
from gddc.model.errors import NotYetError
from gddc.runtime.merge import remotes
from gddc.runtime.turn import Turn
from gddc.state.ledger import outages
lazy from gddc.host.github.api import Api, GitHubError
lazy from gddc.host.github.repo import GitHub, PullRequest

SERVICE = "GitHub"

_LEAST_SECONDS_AFTER_A_LIMIT = 60


def fetch_head(turn: Turn, pull: PullRequest) -> bool:
    """Whether the pull request's head is here now. It may have moved on since it was listed."""
    for ref in (f"refs/heads/{pull.branch}", f"refs/pull/{pull.number}/head"):
        if not turn.repo.commit_of(pull.head):
            with suppress(GitError):
                remotes.fetch(turn.run, turn.work, ref)
    return bool(turn.repo.commit_of(pull.head))


@contextmanager
def github(turn: Turn) -> Iterator[GitHub]:
    """Connects to GitHub. A rate limit or an outage keeps every node and run away for a while."""
    if why := outages.outage(turn.ledger, SERVICE):
        raise NotYetError(why)
    try:
        slug, named = turn.rules.github.repo, turn.plan.graphs[turn.node.graph].repo_name
        api = Api(address_of(turn.repo, turn.work.remote, slug=slug, fallback_slug=named))
        with api.connection():
            yield GitHub(api)
    except GitHubError as error:
        if error.status in (401, 429) or error.status >= 500:
            least = _LEAST_SECONDS_AFTER_A_LIMIT if error.status == 429 else 0
            outages.back_off(turn.ledger, SERVICE, str(error), error.retry_after, least)
        raise
    if not outages.outage(turn.ledger, SERVICE):  # another node may have met a limit meanwhile
        outages.recover(turn.ledger, SERVICE)
