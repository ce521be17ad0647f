"""The protocol's messages as the client sends and reads them."""

from collections.abc import Awaitable
from typing import Any, Protocol


class Ask(Protocol):
    """Sends a request about the session, and gives the result."""

    def __call__(self, method: str, **params: object) -> Awaitable[Any]: ...


class CannotGoOnError(Exception):
    """The client must give up the call. The message says why, and what to do."""


def objects_in(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
