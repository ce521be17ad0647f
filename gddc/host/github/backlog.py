"""A repo's open issues, and the links between them."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from gddc.host.github.api import Api, GitHubError
from gddc.model.base import Frozen


class Issue(Frozen):
    """A count is None where GitHub gives none."""

    name: str
    """`OWNER/REPO#12`"""
    number: int
    title: str
    body: str
    author: str
    is_open: bool
    parent: str
    sub_issues: int | None
    open_sub_issues: int | None
    open_blockers: int | None
    blocks: int | None


class Backlog:
    def __init__(self, api: Api) -> None:
        self._api, self._rest = api, api.rest.issues
        self._missing: set[Callable[..., Any]] = set()
        """The kinds of link that this server is too old to have."""

    def open_issues(self, labels: Sequence[str]) -> list[Issue]:
        """Those with all the labels. The oldest come first, so that a new one shifts no page."""
        wanted = {"labels": ",".join(labels)} if labels else {}
        options: dict[str, Any] = {"state": "open", "sort": "created", "direction": "asc", **wanted}
        found = self._api.all(self._rest.list_for_repo, **options)
        return [_issue(each) for each in found if not each.get("pull_request")]

    def blockers_of(self, issue: Issue) -> list[Issue]:
        return self._linked(self._rest.list_dependencies_blocked_by, issue, issue.open_blockers)

    def blocked_by(self, issue: Issue) -> list[Issue]:
        return self._linked(self._rest.list_dependencies_blocking, issue, issue.blocks)

    def sub_issues_of(self, issue: Issue) -> list[Issue]:
        return self._linked(self._rest.list_sub_issues, issue, issue.sub_issues)

    def _linked(self, endpoint: Callable[..., Any], issue: Issue, count: int | None) -> list[Issue]:
        if count == 0 or endpoint in self._missing:
            return []
        try:
            return list(map(_issue, self._api.all(endpoint, issue.number)))
        except GitHubError as error:
            if error.status != 404 or count is not None:
                raise
            self._missing.add(endpoint)
            return []


def _name_in(url: str) -> str:
    return re.sub(r".*/repos/([^/]+/[^/]+)/issues/", r"\1#", url)


def _issue(data: Any) -> Issue:
    parts, links = data.get("sub_issues_summary"), data.get("issue_dependencies_summary")
    return Issue(
        name=_name_in(data["url"]),
        number=data["number"],
        title=data["title"],
        body=data.get("body") or "",
        author=data["user"]["login"] if data["user"] else "ghost",
        is_open=data["state"] == "open",
        parent=_name_in(data.get("parent_issue_url") or ""),
        sub_issues=parts["total"] if parts else None,
        open_sub_issues=parts["total"] - parts["completed"] if parts else None,
        open_blockers=links["blocked_by"] if links else None,
        blocks=links["blocking"] if links else None,
    )
