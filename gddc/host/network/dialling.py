"""Opens a job's connections to the hosts that it may reach, through the owner's proxy if any."""

import base64
import re
import socket
from contextlib import suppress
from ipaddress import ip_address, ip_network
from urllib.parse import SplitResult, unquote, urlsplit

from gddc.model import hosts

_CONNECT_SECONDS = 30
_MOST_REFUSED = 20


class RefusedError(Exception):
    """The fence does not allow it."""


class Dialler:
    def __init__(self, entries: list[str], variables: dict[str, str]) -> None:
        """`variables` are the owner's own proxy variables, by their names in lower case."""
        self._entries, self._variables = entries, variables
        self.refused: dict[str, None] = {}
        """The entry that each refused host would need, in the order that they were asked for."""
        self.has_connected = False

    def open(self, name: str, port: int, scheme: str) -> tuple[socket.socket, SplitResult | None]:
        """A connection to the host, or else to the owner's proxy, which it then gives too."""
        listed_as = hosts.listing(self._entries, name, port)
        if listed_as is None:
            raise self._refusal(hosts.entry_for(name, port))
        proxy = None if listed_as == hosts.LOCALHOST else self._proxy_for(name, port, scheme)
        try:
            found = [
                str(each[4][0]) for each in socket.getaddrinfo(name, port, type=socket.SOCK_STREAM)
            ]
        except socket.gaierror:
            if proxy is None:
                raise
            found = []  # only the proxy knows the outside's names
        allowed = [address for address in found if hosts.may_dial(address, listed_as)]
        if allowed != found and (proxy or not allowed):  # a proxy might pick any of them
            is_local = all(hosts.may_dial(address, hosts.LOCALHOST) for address in found)
            raise self._refusal(hosts.entry_for(hosts.LOCALHOST if is_local else name, port))
        if proxy:
            return self._connect([proxy.hostname or ""], proxy.port or 80), proxy
        return self._connect(allowed, port), None

    def _connect(self, addresses: list[str], port: int) -> socket.socket:
        """To the first that answers. They are not looked up again, so they are what was judged."""
        *others, last = addresses
        for address in others:
            with suppress(OSError):
                return self._connect([address], port)
        connection = socket.create_connection((last, port), _CONNECT_SECONDS)
        connection.settimeout(None)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.has_connected = True
        return connection

    def _refusal(self, entry: str) -> RefusedError:
        if len(self.refused) < _MOST_REFUSED:
            self.refused[entry] = None
        return RefusedError(f"gddc's sandbox does not let this job reach {entry}")

    def _proxy_for(self, name: str, port: int, scheme: str) -> SplitResult | None:
        url = self._variables.get(f"{scheme}_proxy") or self._variables.get("all_proxy")
        exempt = re.split(r"[,\s]+", self._variables.get("no_proxy", "").lower())
        if not url or any(_exempts(each, name, port) for each in exempt if each):
            return None
        proxy = urlsplit(url if "://" in url else f"http://{url}")
        if proxy.scheme != "http":
            raise OSError(
                f'gddc cannot use a {proxy.scheme} proxy. Set [sandbox] network = "shared"'
            )
        return proxy


def login_for(proxy: SplitResult) -> list[tuple[bytes, bytes]]:
    """The header that logs in to the owner's proxy, if its URL has a login."""
    login = f"{unquote(proxy.username or '')}:{unquote(proxy.password or '')}".encode()
    return [(b"Proxy-Authorization", b"Basic " + base64.b64encode(login))] * bool(proxy.username)


def _exempts(item: str, name: str, port: int) -> bool:
    """Whether an item of NO_PROXY covers the host: as a domain, an address or a range."""
    with suppress(ValueError):
        return ip_address(name) in ip_network(item, strict=False)
    domain = item.removesuffix(f":{port}").lstrip("*.")
    return item == "*" or f".{name}".endswith(f".{domain}")
