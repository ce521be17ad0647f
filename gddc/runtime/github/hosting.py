"""A work repo's remote, and the GitHub behind it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from gddc.host.git import GitError
from gddc.host.github.address import Address, address_of
from gddc.model.errors import NotYetError
from gddc.runtime.merge import remotes
from gddc.runtime.turn import Turn
from gddc.state.ledger import events as ev
from gddc.state.ledger import outages

if TYPE_CHECKING:
    from gddc.host.github.api import GitHubError
    from gddc.host.github.repo import GitHub, PullRequest

SERVICE = "GitHub"

_LEAST_SECONDS_AFTER_A_LIMIT = 60


def fetch_head(turn: Turn, pull: "PullRequest") -> bool:
    """Whether the pull request's head is here now. It may have moved on since it was listed."""
    for ref in (f"refs/heads/{pull.branch}", f"refs/pull/{pull.number}/head"):
        if not turn.repo.commit_of(pull.head):
            try:
                remotes.fetch(turn.run, turn.work, ref)
            except GitError:
                continue
    return bool(turn.repo.commit_of(pull.head))


@contextmanager
def github(turn: Turn) -> Iterator["GitHub"]:
    """A rate limit or an outage keeps every node and run away from GitHub for a while."""
    if why := outages.outage(turn.ledger, SERVICE):
        raise NotYetError(why)
    from gddc.host.github.api import Api, GitHubError  # an extra, and slow to import
    from gddc.host.github.repo import GitHub

    try:
        api = Api(_address(turn))
        with api.connection():
            yield GitHub(api)
    except GitHubError as error:
        if error.status in (401, 429) or error.status >= 500:
            outages.back_off(turn.ledger, SERVICE, str(error), _pause_after(turn, error))
        raise
    if not outages.outage(turn.ledger, SERVICE):  # another node may have met a limit meanwhile
        outages.recover(turn.ledger, SERVICE)


def _pause_after(turn: Turn, error: "GitHubError") -> float | None:
    """None is the usual back-off, which grows. It starts too low for a limit that names no time."""
    if error.status != 429 or error.retry_after is not None:
        return error.retry_after
    last = turn.ledger.latest(f"service:{SERVICE}", ev.Outage, ev.Recovered)
    has_grown = isinstance(last, ev.Outage) and last.seconds >= _LEAST_SECONDS_AFTER_A_LIMIT
    return None if has_grown else _LEAST_SECONDS_AFTER_A_LIMIT


def _address(turn: Turn) -> Address:
    return address_of(
        turn.repo,
        turn.work.remote,
        slug=turn.rules.github.repo,
        fallback_slug=turn.plan.graphs[turn.node.graph].repo_name,
    )
