"""The entries of `hosts`, and what each lets a job reach. Supervisors import it, so it is light."""

import re
from collections.abc import Iterable
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

ANY, LOCALHOST = "*", "localhost"
USUAL_PORTS = (80, 443)

Address = IPv4Address | IPv6Address
_ENTRY = re.compile(r"(\*|(?:\*\.)?[\w-]+(?:\.[\w-]+)*|\[[0-9a-f:.]+\])\.?(?::([0-9]{1,5}))?", re.A)
_NAT64 = ip_network("64:ff9b::/96")


@lru_cache(1024)
def split(entry: str) -> tuple[str, tuple[int, ...]]:
    """An entry's name and its ports. A ValueError says that it is no entry."""
    found = _ENTRY.fullmatch(entry.strip().lower())
    if not found or not 0 < int(found[2] or 1) < 65_536:
        raise ValueError(entry)
    name = found[1]
    if name.startswith("["):
        name = str(ip_address(name[1:-1]))
    is_local = name in ("127.0.0.1", "::1")
    return LOCALHOST if is_local else name, (int(found[2]),) if found[2] else USUAL_PORTS


def entry_for(name: str, port: int) -> str:
    """The shortest entry that lists this port of this host."""
    name = f"[{name}]" if ":" in name else name
    return name if port in USUAL_PORTS and name != LOCALHOST else f"{name}:{port}"


def local_ports(entries: Iterable[str]) -> list[int]:
    """The machine's ports that are to appear on a job's own loopback."""
    parts = map(split, entries)
    return sorted({port for name, ports in parts if name == LOCALHOST for port in ports})


def listing(entries: Iterable[str], name: str, port: int) -> str | None:
    """The name or pattern that lists this host. One that names it comes before `*`."""
    listed = [each for each, ports in map(split, entries) if port in ports]
    named = (each for each in listed if each == name or _is_under(name, each))
    return next(named, ANY if ANY in listed and name != LOCALHOST else None)


def _is_under(name: str, pattern: str) -> bool:
    return pattern.startswith("*.") and name.endswith(pattern[1:])


def may_dial(address: str, listed_as: str) -> bool:
    """Judges the address that a listed host has turned out to have."""
    found = _innermost(ip_address(address.partition("%")[0]))
    is_here = found.is_loopback or found.is_unspecified
    if listed_as == LOCALHOST:
        return is_here
    if is_here or found.is_link_local or found.is_multicast:
        return False
    return found.is_global or listed_as != ANY


def _innermost(address: Address) -> Address:
    """An IPv6 address may only wrap the IPv4 address that is reached."""
    if isinstance(address, IPv4Address):
        return address
    translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
    return address.ipv4_mapped or address.sixtofour or translated or address
