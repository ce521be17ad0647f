"""A job's only way out: an HTTP proxy, and the machine's ports that its rules list.

It has a thread for each connection. TLS passes through untouched.
"""

import socket
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from urllib.parse import SplitResult, urlsplit

import h11

from gddc.host.network import PROXY_PORT
from gddc.host.network.dialling import Dialler, RefusedError, login_for
from gddc.model import hosts

_CHUNK = 256 * 1024
_MOST_CONNECTIONS = 400
"""Each has two descriptors. Later ones wait for a turn."""
_FIRST_REPLY_SECONDS = 0.02
"""Node 26 hangs up on a tunnel whose TLS reply comes at once, as a nearby mirror's does."""
_FOR_ONE_HOP = (
    b"connection",
    b"keep-alive",
    b"proxy-connection",
    b"proxy-authorization",
    b"expect",
)

Headers = list[tuple[bytes, bytes]]


class Proxy:
    def __init__(self, entries: list[str], variables: dict[str, str]) -> None:
        self.dialler = Dialler(entries, variables)
        self._room = threading.Semaphore(_MOST_CONNECTIONS)

    def serve(self, listener: int, port: int) -> None:
        """Takes this listener over, for the rest of the process's life."""
        _in_a_thread(self._accept, socket.socket(fileno=listener), port)

    def _accept(self, listener: socket.socket, port: int) -> None:
        while self._room.acquire():
            try:
                _in_a_thread(self._handle, listener.accept()[0], port)
            except OSError, RuntimeError:  # out of descriptors or threads, for now
                self._room.release()
                threading.Event().wait(0.05)

    def _handle(self, client: socket.socket, port: int) -> None:
        with client, suppress(OSError, h11.ProtocolError):
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if port == PROXY_PORT:
                self._answer(_Peer(client, h11.SERVER))
            else:
                with self.dialler.open(hosts.LOCALHOST, port, "")[0] as server:
                    _join(client, server)
        self._room.release()

    def _answer(self, client: _Peer) -> None:
        """Each request is judged anew, since one connection may ask for several hosts."""
        while isinstance(request := client.next(), h11.Request):
            try:
                (self._tunnel if request.method == b"CONNECT" else self._forward)(client, request)
            except RefusedError as refusal:
                client.refuse(403, str(refusal))
            except ValueError:
                client.refuse(400, "gddc's proxy takes CONNECT, and requests for http:// URLs")
            except (OSError, h11.RemoteProtocolError) as error:
                client.refuse(502, f"gddc's proxy could not reach that host: {error}")
            if set(client.http.states.values()) != {h11.DONE}:
                return
            client.http.start_next_cycle()

    def _tunnel(self, client: _Peer, request: h11.Request) -> None:
        name, port = _host_of(request.target.decode())
        connection, proxy = self.dialler.open(name, port, "https")
        with connection:
            early = _tunnel_through(connection, proxy, name, port) if proxy else b""
            client.next()  # the end of the request
            client.send(h11.Response(status_code=200, headers=[], reason=b"Connection established"))
            client.socket.sendall(early)
            connection.sendall(client.http.trailing_data[0])
            _join(client.socket, connection, _FIRST_REPLY_SECONDS)

    def _forward(self, client: _Peer, request: h11.Request) -> None:
        url = urlsplit(request.target.decode())
        if url.scheme != "http":
            raise ValueError(url.scheme)
        authority = url.netloc.rpartition("@")[2]
        connection, proxy = self.dialler.open(*_host_of(authority), "http")
        target = (url.path or "/") + f"?{url.query}" * bool(url.query)
        headers = [(b"Host", authority.encode()), (b"Connection", b"close")]
        headers += _passed_on(request.headers.raw_items(), b"host")
        if proxy:
            target, headers = f"http://{authority}{target}", headers + login_for(proxy)
        with connection:
            server = _Peer(connection, h11.CLIENT)
            server.send(h11.Request(method=request.method, target=target, headers=headers))
            if client.http.they_are_waiting_for_100_continue:
                client.send(h11.InformationalResponse(status_code=100, headers=[]))
            client.pass_body_to(server)
            reply = server.response()
            kept = _passed_on(reply.headers.raw_items())
            client.send(
                h11.Response(status_code=reply.status_code, headers=kept, reason=reply.reason)
            )
            server.pass_body_to(client)


class _Peer:
    """One end of an HTTP conversation."""

    def __init__(self, connection: socket.socket, role: type[h11.CLIENT | h11.SERVER]) -> None:
        self.socket, self.http = connection, h11.Connection(role)

    def next(self) -> object:
        while (event := self.http.next_event()) is h11.NEED_DATA:
            self.http.receive_data(self.socket.recv(_CHUNK))
        return event

    def send(self, event: h11.Event) -> None:
        for data in self.http.send_with_data_passthrough(event) or ():
            self.socket.sendall(data)

    def response(self) -> h11.Response:
        while isinstance(event := self.next(), h11.InformationalResponse):
            continue
        if not isinstance(event, h11.Response):
            raise OSError("it closed the connection")
        return event

    def pass_body_to(self, other: _Peer) -> None:
        while isinstance(event := self.next(), h11.Data):
            other.send(event)
        other.send(h11.EndOfMessage())

    def refuse(self, status: int, text: str) -> None:
        """If an answer has begun already, h11 raises, and the connection ends."""
        body = f"{text}\n".encode()
        headers = [("Content-Length", str(len(body))), ("Connection", "close")]
        reason = text.encode(
            "ascii", "replace"
        )  # of a refused tunnel, most programs show only this
        self.send(h11.Response(status_code=status, headers=headers, reason=reason))
        self.send(h11.Data(body))


def _host_of(authority: str) -> tuple[str, int]:
    name, ports = hosts.split(authority)
    if hosts.ANY in name:
        raise ValueError(name)
    return name, ports[0]


def _passed_on(headers: Iterable[tuple[bytes, bytes]], *also_not: bytes) -> Headers:
    """Without what is for one hop. A length beside chunks could smuggle in a second request."""
    names = {name.lower() for name, _ in headers}
    dropped = {*_FOR_ONE_HOP, *also_not, *[b"content-length"] * (b"transfer-encoding" in names)}
    return [(name, value) for name, value in headers if name.lower() not in dropped]


def _tunnel_through(connection: socket.socket, proxy: SplitResult, name: str, port: int) -> bytes:
    """Has the owner's proxy open the tunnel. Gives what the host has sent through it already."""
    target = f"[{name}]:{port}" if ":" in name else f"{name}:{port}"
    peer, headers = _Peer(connection, h11.CLIENT), [(b"Host", target.encode()), *login_for(proxy)]
    peer.send(h11.Request(method="CONNECT", target=target, headers=headers))
    peer.send(h11.EndOfMessage())
    if not 200 <= (status := peer.response().status_code) < 300:
        raise OSError(f"your own proxy answered with {status}")
    return peer.http.trailing_data[0]


def _join(near: socket.socket, far: socket.socket, delay: float = 0) -> None:
    """Carries bytes both ways, until both have ended. The first from `far` wait for `delay`."""
    upward = _in_a_thread(_carry, near, far)
    with suppress(OSError):
        if delay and far.recv(1, socket.MSG_PEEK):
            time.sleep(delay)
    _carry(far, near)
    upward.join()


def _carry(source: socket.socket, target: socket.socket) -> None:
    buffer, how = memoryview(bytearray(_CHUNK)), socket.SHUT_RDWR
    with suppress(OSError):
        while size := source.recv_into(buffer):
            target.sendall(buffer[:size])
        how = socket.SHUT_WR  # the other way may go on
    with suppress(OSError):
        target.shutdown(how)


def _in_a_thread(work: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread
