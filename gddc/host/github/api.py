"""Sends requests about one repo, and turns GitHub's refusals into errors."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from email.utils import mktime_tz, parsedate_tz
from typing import Any

import httpx2
from githubkit import GitHub as Client
from githubkit.exception import GitHubException, GraphQLFailed, RateLimitExceeded, RequestFailed

from gddc.host.github.address import Address, token_for
from gddc.model.errors import GddcError
from gddc.model.text import one_line


class GitHubError(GddcError):
    def __init__(self, message: str, status: int = 0, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.status, self.retry_after = status, retry_after


class RejectedQueryError(GitHubError):
    """GraphQL refused a query. It does so with status 200, and names the kind of error."""

    def __init__(self, message: str, kind: str) -> None:
        super().__init__(message)
        self.kind = kind


def moment_of(timestamp: str | None) -> float:
    return datetime.fromisoformat(timestamp).timestamp() if timestamp else 0


class Api:
    def __init__(self, address: Address) -> None:
        self._address = address
        self.owner, _, self.name = address.slug.partition("/")
        token, self._token_source = token_for(address)
        self._client = Client(
            token,
            base_url=address.api,
            timeout=30,
            # Waiting out a rate limit would stall the run, and a retried POST could post twice.
            auto_retry=False,
            http_cache=False,
            event_hooks={"request": [self._mend_headers], "response": [self._note_the_time]},
        )
        self.rest = self._client.rest
        self.clock_ahead = 0.0
        """How many seconds GitHub's clock is ahead of this machine's, by its last reply."""

    def connection(self) -> AbstractContextManager[object]:
        """Keeps one connection open. Without it, each request loads certificates and connects."""
        return self._client

    def one(self, endpoint: Callable[..., Any], *args: object, **options: object) -> Any:
        """One reply as plain JSON, since githubkit's models refuse it all for one odd field."""
        with self._errors():
            return endpoint(self.owner, self.name, *args, **options).json()

    def text(self, endpoint: Callable[..., Any], *args: object) -> str:
        with self._errors():
            return str(endpoint(self.owner, self.name, *args).text)

    def all(
        self, endpoint: Callable[..., Any], *args: Any, key: str = "", **options: Any
    ) -> Iterator[Any]:
        """The items of every page. `key` names the list, where a page is an object."""
        with self._errors():
            yield from self.rest.paginate(
                endpoint,
                lambda reply: reply.json()[key] if key else reply.json(),
                *(self.owner, self.name, *args),
                per_page=100,
                **options,
            )

    def graphql(self, query: str, **variables: object) -> Any:
        with self._errors():
            return self._client.graphql(query, variables)

    def _note_the_time(self, reply: httpx2.Response) -> None:
        if date := parsedate_tz(reply.headers.get("Date")):
            self.clock_ahead = mktime_tz(date) - time.time()

    def _mend_headers(self, request: httpx2.Request) -> None:
        url, api = request.url, self._client.config.base_url
        if (url.scheme, url.netloc) != (api.scheme, api.netloc):  # a reply has led elsewhere
            request.headers.pop("Authorization", None)
        if not self._address.is_cloud:  # a server refuses a version that is newer than itself
            request.headers.pop("X-GitHub-Api-Version", None)

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except RateLimitExceeded as error:
            seconds = error.retry_after.total_seconds()
            raise GitHubError("GitHub's rate limit is spent", 429, seconds) from None
        except RequestFailed as error:
            raise self._refusal(error.response.status_code, error.response.text) from None
        except GraphQLFailed as error:
            errors = error.response.errors or []
            said = one_line("; ".join(each.message for each in errors)).rstrip(".")
            kind = next((each.type for each in errors if each.type), "")
            hint = f" Check {self._token_source} and its rights." * (kind == "FORBIDDEN")
            raise RejectedQueryError(f"GitHub answered: {said}.{hint}", kind) from None
        except (GitHubException, ValueError) as error:
            raise GitHubError(f"GitHub cannot be reached: {one_line(str(error))}") from None

    def _refusal(self, status: int, reply: str) -> GitHubError:
        found = re.search(r'"message": ?"((?:[^"\\]|\\.)*)"', reply)
        said = one_line(found[1].replace(r"\n", " ")).rstrip(".") if found else "no reason"
        if status == 429 or (status == 403 and re.search("rate limit|abuse detection", said)):
            return GitHubError("GitHub's secondary rate limit is spent", 429)
        hint = f" Check {self._token_source} and its rights." * (status in (401, 403, 404))
        return GitHubError(
            f"GitHub answered {status} for {self._address.slug}: {said}.{hint}", status
        )
