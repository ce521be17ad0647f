"""GitHub's API, as far as gddc uses it."""

import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime
from typing import Any, Literal

from githubkit import GitHub as Client
from githubkit.exception import GitHubException, RateLimitExceeded, RequestFailed
from msgspec.structs import replace

from gddc.model.base import Frozen
from gddc.model.errors import GddcError
from gddc.model.text import one_line, printable

LONGEST_BODY = 65_000

_CLOCK_SKEW_SECONDS = 3600
_METHODS: tuple[Literal["squash", "rebase", "merge"], ...] = ("squash", "rebase", "merge")


class GitHubError(GddcError):
    def __init__(self, message: str, status: int = 0, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.status, self.retry_after = status, retry_after


class PullRequest(Frozen):
    number: int
    url: str
    body: str
    is_open: bool
    is_draft: bool
    from_fork: bool
    base: str
    branch: str
    head: str
    is_merged: bool
    merged_by: str
    merged_as: str
    """The commit on the base branch. Only `GitHub.pull` is sure to know it."""


class Review(Frozen):
    id: int
    by: str
    state: str
    commit: str
    body: str


class Post(Frozen):
    """An issue or a comment."""

    number: int
    url: str
    body: str


class GitHub:
    def __init__(self, host: str, slug: str) -> None:
        self._repo = owner, name = slug.partition("/")[::2]
        usual = "https://api.github.com" if host == "github.com" else f"https://{host}/api/v3"
        url = os.environ.get("GITHUB_API_URL") or usual
        # Waiting out a rate limit would stall the run, and a retried POST could post twice.
        self._client = Client(
            _token(host), base_url=url, timeout=30, auto_retry=False, http_cache=False
        )
        self._slug = f"{owner}/{name}"

    def connection(self) -> AbstractContextManager[object]:
        """Outside of it, each request loads the certificates and connects anew."""
        return self._client

    def pull(self, number: int) -> PullRequest:
        pull = _pull(self._one(self._client.rest.pulls.get, number))
        if not pull.is_merged or pull.merged_as:
            return pull
        # Since version 2026-03-10 of the API, only the event of the merge names its commit.
        for event in self._all(self._client.rest.issues.list_events, number):
            if event["event"] == "merged":
                return replace(pull, merged_as=event["commit_id"])
        raise GitHubError(f"{pull.url} is merged, and GitHub does not yet say as which commit")

    def open_pull_from(self, branch: str) -> PullRequest | None:
        found = map(
            _pull,
            self._all(self._client.rest.pulls.list, head=f"{self._repo[0]}:{branch}", state="open"),
        )
        return next((pull for pull in found if pull.branch == branch and not pull.from_fork), None)

    def pulls_since(self, moment: float) -> list[PullRequest]:
        found = []
        for each in self._all(
            self._client.rest.pulls.list, state="all", sort="updated", direction="desc"
        ):
            if datetime.fromisoformat(each["updated_at"]) < _before(moment):
                break
            found.append(_pull(each))
        return found

    def open_pull(self, branch: str, base: str, title: str, body: str) -> PullRequest:
        return _pull(
            self._one(
                self._client.rest.pulls.create, head=branch, base=base, title=title[:250], body=body
            )
        )

    def edit_pull(self, number: int, **changes: str) -> PullRequest:
        return _pull(self._one(self._client.rest.pulls.update, number, **changes))

    def merge(self, number: int, commit: str, message: str) -> str:
        """Merges only if the head is still `commit`, by the first method that the repo allows."""
        title, _, body = message.partition("\n\n")
        for method in _METHODS:
            try:
                merged = self._one(
                    self._client.rest.pulls.merge,
                    number,
                    sha=commit,
                    merge_method=method,
                    commit_title=title,
                    commit_message=body,
                )
                break
            except GitHubError as error:
                if method == _METHODS[-1] or not re.search(
                    r"merge(s| commits) are not allowed", str(error)
                ):
                    raise
        return str(merged["sha"])

    def reviews(self, number: int) -> list[Review]:
        found = self._all(self._client.rest.pulls.list_reviews, number)
        return [
            Review(
                r["id"],
                _login(r["user"]),
                r["state"],
                r["commit_id"] or "",
                printable(r["body"] or ""),
            )
            for r in found
        ]

    def remarks(self, number: int, review: int) -> list[str]:
        """A review's comments on lines."""
        found = self._all(self._client.rest.pulls.list_review_comments, number)
        own = (each for each in found if each["pull_request_review_id"] == review)
        return [
            printable(f"{c['path']}:{c.get('line') or c.get('original_line') or 1}: {c['body']}")
            for c in own
        ]

    def may_write(self, login: str) -> bool:
        try:
            level = self._one(self._client.rest.repos.get_collaborator_permission_level, login)
        except GitHubError as error:
            if error.status == 404:
                return False
            raise
        return level["permission"] in ("admin", "maintain", "write")

    def issues_since(self, moment: float) -> list[Post]:
        found = self._all(
            self._client.rest.issues.list_for_repo, state="all", since=_before(moment)
        )
        return [_post(each, each["number"]) for each in found if not each.get("pull_request")]

    def open_issue(self, title: str, body: str, label: str) -> Post:
        made = self._one(
            self._client.rest.issues.create, title=title[:250], body=body, labels=[label]
        )
        return _post(made, made["number"])

    def close_issue(self, number: int) -> None:
        self._one(self._client.rest.issues.update, number, state="closed")

    def comments(self, number: int) -> list[Post]:
        return [
            _post(each, number)
            for each in self._all(self._client.rest.issues.list_comments, number)
        ]

    def comment(self, number: int, body: str) -> Post:
        return _post(self._one(self._client.rest.issues.create_comment, number, body=body), number)

    def _one(self, endpoint: Callable[..., Any], *args: object, **options: object) -> Any:
        """Plain JSON: the models would refuse a whole reply for one field that gddc never reads."""
        with self._errors():
            return endpoint(*self._repo, *args, **options).json()

    def _all(self, endpoint: Callable[..., Any], *args: Any, **options: Any) -> Iterator[Any]:
        with self._errors():
            yield from self._client.rest.paginate(
                endpoint, lambda reply: reply.json(), *self._repo, *args, per_page=100, **options
            )

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except RateLimitExceeded as error:
            raise GitHubError(
                "GitHub's rate limit is spent", 429, error.retry_after.total_seconds()
            ) from None
        except RequestFailed as error:
            status, said = (
                error.response.status_code,
                re.search(r'"message": ?"((?:[^"\\]|\\.)*)"', error.response.text),
            )
            hint = " Check GH_TOKEN and its rights." if status in (401, 403, 404) else ""
            raise GitHubError(
                f"GitHub answered {status} for {self._slug}: "
                f"{one_line(said[1]) if said else 'no reason'}.{hint}",
                status,
            ) from None
        except (GitHubException, ValueError) as error:
            raise GitHubError(f"GitHub cannot be reached: {one_line(str(error))}") from None


def _token(host: str) -> str:
    token = os.environ.get("GH_TOKEN") or os.environ.get("GITHUB_TOKEN")
    if not token and shutil.which("gh"):
        asked = subprocess.run(
            ["gh", "auth", "token", "--hostname", host], capture_output=True, text=True
        )
        token = asked.stdout.strip()
    if not token:
        raise GitHubError("there is no GitHub token. Set GH_TOKEN, or run `gh auth login`.")
    return token


def _before(moment: float) -> datetime:
    return datetime.fromtimestamp(int(moment) - _CLOCK_SKEW_SECONDS, UTC)


def _login(user: Any) -> str:
    return str(user["login"]) if user else "ghost"


def _post(data: Any, number: int) -> Post:
    return Post(number, data["html_url"], data.get("body") or "")


def _pull(data: Any) -> PullRequest:
    head, base = data["head"], data["base"]
    return PullRequest(
        number=data["number"],
        url=data["html_url"],
        body=data["body"] or "",
        is_open=data["state"] == "open",
        is_draft=bool(data.get("draft")),
        from_fork=not head["repo"] or head["repo"]["full_name"] != base["repo"]["full_name"],
        base=base["ref"],
        branch=head["ref"],
        head=head["sha"],
        is_merged=bool(data["merged_at"]),
        merged_as=data.get("merge_commit_sha") or "",
        merged_by=_login(data.get("merged_by")),
    )
