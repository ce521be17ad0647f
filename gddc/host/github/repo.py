"""A repo's pull requests, with their reviews and checks, and its issues."""

import re
import time
from datetime import UTC, datetime
from itertools import takewhile
from typing import Any, Literal

from msgspec.structs import replace

from gddc.host.github import checks, merge_queue
from gddc.host.github.api import Api, GitHubError, moment_of
from gddc.model.base import Frozen
from gddc.model.text import printable

LONGEST_BODY = 65_000

_CLOCK_SKEW_SECONDS = 3600
_METHODS: tuple[Literal["squash", "rebase", "merge"], ...] = ("squash", "rebase", "merge")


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
    """A force-push can point it at a commit that the reviewer never saw."""
    body: str
    at: float


class Post(Frozen):
    """An issue or a comment."""

    number: int
    url: str
    body: str


class GitHub:
    def __init__(self, api: Api) -> None:
        self.api, self._rest = api, api.rest

    def now(self) -> float:
        return time.time() + self.api.clock_ahead

    def pull(self, number: int) -> PullRequest:
        pull = _pull(self.api.one(self._rest.pulls.get, number))
        if not pull.is_merged or pull.merged_as:
            return pull
        # Since version 2026-03-10 of the API, only the event of the merge names its commit.
        for event in self.api.all(self._rest.issues.list_events, number):
            if event["event"] == "merged":
                return replace(pull, merged_as=event["commit_id"])
        raise GitHubError(f"{pull.url} is merged, and GitHub does not yet say as which commit")

    def open_pull_from(self, branch: str) -> PullRequest | None:
        head = f"{self.api.owner}:{branch}"
        found = map(_pull, self.api.all(self._rest.pulls.list, head=head, state="open"))
        return next((pull for pull in found if pull.branch == branch and not pull.from_fork), None)

    def pulls_since(self, moment: float) -> list[PullRequest]:
        pulls = self.api.all(self._rest.pulls.list, state="all", sort="updated", direction="desc")
        since = _before(moment)
        recent = takewhile(lambda each: datetime.fromisoformat(each["updated_at"]) >= since, pulls)
        return list(map(_pull, recent))

    def last_merged_head(self) -> str | None:
        """The head of a recently merged pull request, which shows what checks are usual."""
        last = self.api.one(self._rest.pulls.list, state="closed", sort="updated", direction="desc")
        return next((pull.head for pull in map(_pull, last) if pull.is_merged), None)

    def checks_on(self, commit: str) -> list[checks.HostedCheck]:
        return checks.checks_on(self.api, commit)

    def has_unfinished_workflow(self, commit: str) -> bool:
        return checks.has_unfinished_workflow(self.api, commit)

    def explanation(self, check: checks.HostedCheck) -> str:
        return checks.explanation(self.api, check)

    def open_pull(self, branch: str, base: str, title: str, body: str) -> PullRequest:
        create = self._rest.pulls.create
        return _pull(self.api.one(create, head=branch, base=base, title=title[:250], body=body))

    def edit_pull(self, number: int, **changes: str) -> PullRequest:
        return _pull(self.api.one(self._rest.pulls.update, number, **changes))

    def merge(self, number: int, commit: str, message: str) -> str:
        """Merges only if the head is still `commit`, by the first method that the repo allows."""
        title, _, body = message.partition("\n\n")
        given = {"sha": commit, "commit_title": title, "commit_message": body}
        for method in _METHODS:
            try:
                merged = self.api.one(self._rest.pulls.merge, number, merge_method=method, **given)
                break
            except GitHubError as error:
                is_barred = re.search(r"merge(s| commits) are not allowed", str(error))
                if method == _METHODS[-1] or not is_barred:
                    raise
        return str(merged["sha"])

    def place_in_queue(self, number: int) -> merge_queue.Place:
        return merge_queue.place_of(self.api, number)

    def enqueue(self, place: merge_queue.Place, commit: str) -> None:
        merge_queue.enqueue(self.api, place, commit)

    def dequeue(self, place: merge_queue.Place) -> None:
        merge_queue.dequeue(self.api, place)

    def reviews(self, number: int) -> list[Review]:
        found = self.api.all(self._rest.pulls.list_reviews, number)
        return [
            Review(
                r["id"],
                _login(r["user"]),
                r["state"],
                r["commit_id"] or "",
                printable(r["body"] or ""),
                moment_of(r.get("submitted_at")),
            )
            for r in found
        ]

    def last_force_push(self, number: int) -> float:
        """When it was last force-pushed, or 0. This is by GitHub's clock, as reviews are."""
        events = self.api.all(self._rest.issues.list_events, number)
        pushes = (each for each in events if each["event"] == "head_ref_force_pushed")
        return max((moment_of(each["created_at"]) for each in pushes), default=0)

    def remarks(self, number: int, review: int) -> list[str]:
        """A review's comments on lines."""
        found = self.api.all(self._rest.pulls.list_review_comments, number)
        own = (each for each in found if each["pull_request_review_id"] == review)
        return [
            printable(f"{c['path']}:{c.get('line') or c.get('original_line') or 1}: {c['body']}")
            for c in own
        ]

    def may_write(self, login: str) -> bool:
        try:
            level = self.api.one(self._rest.repos.get_collaborator_permission_level, login)
        except GitHubError as error:
            if error.status == 404:
                return False
            raise
        return level["permission"] in ("admin", "maintain", "write")

    def issues_since(self, moment: float) -> list[Post]:
        found = self.api.all(self._rest.issues.list_for_repo, state="all", since=_before(moment))
        return [_post(each, each["number"]) for each in found if not each.get("pull_request")]

    def open_issue(self, title: str, body: str, label: str) -> Post:
        made = self.api.one(self._rest.issues.create, title=title[:250], body=body, labels=[label])
        return _post(made, made["number"])

    def close_issue(self, number: int) -> None:
        self.api.one(self._rest.issues.update, number, state="closed")

    def comments(self, number: int) -> list[Post]:
        found = self.api.all(self._rest.issues.list_comments, number)
        return [_post(each, number) for each in found]

    def comment(self, number: int, body: str) -> Post:
        return _post(self.api.one(self._rest.issues.create_comment, number, body=body), number)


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
