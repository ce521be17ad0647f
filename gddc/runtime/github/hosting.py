"""A work repo's remote, and the GitHub behind it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from gddc.host.git import GitError
from gddc.model.errors import GddcError, NotYetError
from gddc.runtime import remotes
from gddc.runtime.turn import Turn
from gddc.state import outages

if TYPE_CHECKING:
    from gddc.host.github import GitHub, PullRequest

SERVICE = "GitHub"

_URL = re.compile(
    r"(?:\w+://)?(?:[^@/]+@)?([\w-]+(?:\.[\w-]+)+)(?::\d+)?[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?"
)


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
    from gddc.host.github import GitHub, GitHubError  # an extra, and slow to import

    try:
        client = GitHub(*_address(turn))
        with client.connection():
            yield client
    except GitHubError as error:
        if error.status in (401, 429) or error.status >= 500:
            outages.back_off(turn.ledger, SERVICE, str(error), error.retry_after)
        raise
    outages.recover(turn.ledger, SERVICE)


def _address(turn: Turn) -> tuple[str, str]:
    """The host, and `owner/name`."""
    work, named = turn.work, turn.plan.graphs[turn.node.graph].repo_name
    url = _URL.fullmatch(work.repo.git.answer("config", f"remote.{work.remote}.url") or "")
    slug = turn.rules.github.repo or (url[2] if url else named)
    if not re.fullmatch(r"[\w-][\w.-]*/[\w.-]+", slug):
        raise GddcError(
            f"the URL of `{work.remote}` names no GitHub repo. Add to rules.toml:\n"
            '[github]\nrepo = "OWNER/NAME"'
        )
    return (url[1] if url else "github.com"), slug
