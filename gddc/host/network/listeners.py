"""Listens on the loopback of a job's network, which bubblewrap has made and holds back.

A process cannot return from another's namespace, so a child goes in and hands the sockets out.
This runs at every job's start, so it does without the `socket` module and its enums.
"""

import _socket
import ctypes
import fcntl
import os
import sys

_NS_GET_USERNS = 0xB701
_BACKLOG = 1_024
_SIZE = 4
"""Of a descriptor in a message."""


def listen_inside(info: int, ports: list[int]) -> dict[int, int]:
    """The port of each listening descriptor. `info` is what bubblewrap's `--info-fd` writes to."""
    said = b""
    while b"}" not in said and (more := os.read(info, 4_096)):
        said += more
    pid = said.partition(b'"child-pid":')[2].partition(b",")[0].strip(b" \n}").decode()
    namespace = f"/proc/{pid}/ns/net"
    near, far = _socket.socketpair()
    if pid and os.fork() == 0:  # the supervisor reaps it with the job's other orphans
        _hand_out(namespace, ports, far)
    far.close()
    found = {}
    for port in ports:
        for _, _, data in near.recvmsg(1, _socket.CMSG_SPACE(_SIZE))[1]:
            found[int.from_bytes(data, sys.byteorder)] = port
    near.close()
    # If bubblewrap itself has failed, the job's log says why.
    if pid and len(found) < len(ports) and os.path.exists(namespace):
        raise OSError("the job's network could not be entered")
    return found


def _hand_out(namespace: str, ports: list[int], channel: _socket.socket) -> None:
    code = 1
    try:
        network, libc = os.open(namespace, os.O_RDONLY), ctypes.CDLL(None, use_errno=True)
        if libc.setns(fcntl.ioctl(network, _NS_GET_USERNS), 0) or libc.setns(network, 0):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        for listener in map(_listener, ports):
            rights = listener.fileno().to_bytes(_SIZE, sys.byteorder)
            channel.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, rights)])
        code = 0
    except OSError as error:
        os.write(2, f"{namespace}: {error}\n".encode())
    finally:
        os._exit(code)


def _listener(port: int) -> _socket.socket:
    """One for every address, since that network has only a loopback, which may not be up yet."""
    try:
        listener = _socket.socket(_socket.AF_INET6)
        listener.setsockopt(_socket.IPPROTO_IPV6, _socket.IPV6_V6ONLY, 0)
    except OSError:  # this kernel has no IPv6
        listener = _socket.socket(_socket.AF_INET)
    listener.bind(("", port))
    listener.listen(_BACKLOG)
    return listener
