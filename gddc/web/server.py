"""Starts the desk on loopback, says how to reach it, and stops it."""

import errno
import getpass
import os
import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

import uvicorn

from gddc.app.app import App
from gddc.app.ticker import Ticker
from gddc.host.files import write_atomically
from gddc.host.shipped import render
from gddc.model.errors import GddcError
from gddc.views.diff.colours import coloured
from gddc.web.desk import Desk
from gddc.web.guard import Keys
from gddc.web.routes import application
lazy from gddc.app.launching import require_committed

USUAL_PORT = 4332
"""Drafts are in the browser's storage for one port, so the same one is used where it can be."""
_TICK_SECONDS = 30
_HAS_A_BROWSER = ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY", "WSL_DISTRO_NAME")


def serve(
    app: App, who: str, port: int | None, *, runs: bool, opens: bool, say: Callable[[str], None]
) -> None:
    """Serves until it is interrupted."""
    if runs:
        require_committed(app.project)
    with ExitStack() as cleanup, suppress(KeyboardInterrupt):
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        listener = cleanup.enter_context(_listen(port))
        port, opener = listener.getsockname()[1], app.layout.state / "desk.html"
        keys = Keys(f"http://127.0.0.1:{port}/")
        say(f"The desk is at {keys.link(lambda link: say(f'For another browser: {link}'))}")
        say("That link works once. From another machine, first run there:")
        say(f"  ssh -L {port}:127.0.0.1:{port} {_login()}{socket.gethostname()}")
        say("It runs what is ready." if runs else "With --run, it would also build and land.")
        say("Ctrl-C stops it.")
        if opens and (sys.platform == "darwin" or any(map(os.environ.get, _HAS_A_BROWSER))):
            cleanup.callback(opener.unlink, missing_ok=True)
            app.layout.make_state()
            _open_browser(opener, keys.link())
        ticker = Ticker(app.layout.root, [], _TICK_SECONDS, quiet=True) if runs else None
        if ticker:
            (ticking := threading.Thread(target=ticker.run)).start()
            cleanup.callback(ticking.join)
            cleanup.callback(ticker.stop.set)
        coloured("ready.py", "pass")  # the first use loads the lexers, and should not hold a page
        settings = uvicorn.Config(
            application(Desk(app, who, ticker), keys),
            log_level="error",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=2,
        )
        uvicorn.Server(settings).run([listener])


def _listen(port: int | None) -> socket.socket:
    for each in (*range(USUAL_PORT, USUAL_PORT + 10), 0) if port is None else (port,):
        try:
            listener = socket.create_server(("127.0.0.1", each))
        except OSError as error:
            if error.errno not in (errno.EADDRINUSE, errno.EACCES):
                raise
        else:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener
    raise GddcError(f"port {port} is taken, or is not yours to use. Name another with --port.")


def _login() -> str:
    with suppress(KeyError, OSError):
        return f"{getpass.getuser()}@"
    return ""


def _open_browser(file: Path, link: str) -> None:
    """Through a private file, since every user of the machine can read a command line."""
    write_atomically(file, render("desk/opener.html", link=link).encode(), mode=0o600)
    threading.Thread(target=webbrowser.open, args=(file.as_uri(),), daemon=True).start()
