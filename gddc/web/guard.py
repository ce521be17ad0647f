"""Keeps everyone but the owner out. Whoever can use the desk can accept work."""

import re
import secrets
from collections.abc import Callable
from contextlib import suppress

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

SECRET_HEADER = "x-gddc-secret"
SESSION = "/api/session"
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")
"""Any port, since `ssh -L` may forward another. A stranger's page never has such a host."""
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "content-security-policy": _POLICY,
    "x-content-type-options": "nosniff",
    "x-frame-options": "DENY",
    "referrer-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",
}


class Keys:
    """The codes that work once, and the secret that they are swapped for."""

    def __init__(self, address: str) -> None:
        self._address, self._secret = address, secrets.token_urlsafe(32)
        self._codes: dict[str, Callable[[str], None] | None] = {}

    def link(self, on_use: Callable[[str], None] | None = None) -> str:
        """A new link. Once it has been used, `on_use` is given the next."""
        self._codes[code := secrets.token_urlsafe(24)] = on_use
        return f"{self._address}#code={code}"

    def swap(self, code: str) -> str | None:
        known = next((each for each in self._codes if _is_same(each, code)), None)
        if known and (on_use := self._codes.pop(known)):
            with suppress(OSError):  # the terminal may be gone
                on_use(self.link(on_use))
        return known and self._secret

    def admits(self, secret: str) -> bool:
        return _is_same(secret, self._secret)


def _is_same(first: str, second: str) -> bool:
    return secrets.compare_digest(first.encode(errors="replace"), second.encode(errors="replace"))


class Guard:
    """Every request passes through this, and every response gets its headers."""

    def __init__(self, app: ASGIApp, keys: Keys) -> None:
        self._app, self._keys = app, keys

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._refusal(scope) or self._app)(scope, receive, with_headers)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers, path = Headers(scope=scope), scope["path"]
        host = headers.get("host", "")
        if not _OWN_HOST.fullmatch(host) or headers.get("origin") not in (None, f"http://{host}"):
            return JSONResponse({"error": "The desk answers only its own page, on loopback."}, 403)
        is_open = path == SESSION or not path.startswith("/api/")  # these have nothing of a project
        if is_open or self._keys.admits(headers.get(SECRET_HEADER, "")):
            return None
        return JSONResponse({"error": "Open the newest link that `gddc serve` has printed."}, 401)
