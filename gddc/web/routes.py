"""The desk's addresses. A page is an empty shell, which asks for its content with the secret."""

import threading
from collections.abc import Callable
from pathlib import Path

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from gddc.host.shipped import SHIPPED, render
from gddc.model.errors import GddcError, UsageError, explained
from gddc.model.text import printable
from gddc.web import forms
from gddc.web.desk import Desk
from gddc.web.guard import SESSION, Guard, Keys

_LARGEST_REQUEST = 1_000_000
_PAGES = ("/", "/live", "/graph", "/costs", "/node/{key:path}")


def application(desk: Desk, keys: Keys) -> ASGIApp:
    turn = threading.Lock()

    def api[Form](method: str, name: str, form: type[Form], act: Callable[[Form], object]) -> Route:
        def in_turn(given: Form) -> object:
            with turn:  # an App is for one caller at a time
                return act(given)

        async def endpoint(request: Request) -> Response:
            try:
                return _response(await run_in_threadpool(in_turn, await _read(request, form)))
            except (GddcError, OSError) as error:
                said = {"error": printable(explained(error))}
                return JSONResponse(said, 400 if isinstance(error, UsageError) else 409)

        return Route(name, endpoint, methods=[method])

    def session(given: forms.Code) -> dict[str, str]:
        if secret := keys.swap(given.code):
            return {"secret": secret}
        raise GddcError("That link has been used. Open the newest that `gddc serve` has printed.")

    async def shell(_request: Request) -> Response:
        return HTMLResponse(render("desk/shell.html"))

    routes = [
        *(Route(path, shell) for path in _PAGES),
        Mount("/static", StaticFiles(directory=SHIPPED / "templates/desk/static")),
        api("POST", SESSION, forms.Code, session),
        api("GET", "/api/news", forms.Nothing, lambda _: desk.news()),
        api("GET", "/api/page", forms.Address, desk.page),
        api("GET", "/api/files", forms.InDiff, desk.files),
        api("GET", "/api/file", forms.InDiff, desk.file),
        api("GET", "/api/context", forms.InDiff, desk.context),
        api("GET", "/api/artifact", forms.Artifact, desk.artifact),
        api("POST", "/api/answer", forms.Answer, desk.answer),
        api("POST", "/api/park", forms.Park, desk.park),
    ]
    return Guard(Starlette(routes=routes), keys)


async def _read[Form](request: Request, form: type[Form]) -> Form:
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > _LARGEST_REQUEST:
            raise UsageError(f"that is past the limit of {_LARGEST_REQUEST:,} bytes. Shorten it.")
    try:
        if request.method == "POST":
            return msgspec.json.decode(body, type=form)
        return msgspec.convert(dict(request.query_params), form, strict=False)
    except ValueError as error:
        raise UsageError(f"the request cannot be read: {error}. Reload the page.") from None


def _response(result: object) -> Response:
    if isinstance(result, Path):  # an agent wrote it, so it is never shown as a page
        return FileResponse(result, media_type="application/octet-stream", filename=result.name)
    return Response(msgspec.json.encode(result), media_type="application/json")
