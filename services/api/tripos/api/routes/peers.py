"""Whether the other end of a loopback connection belongs to the user who started this process."""

import asyncio
import ipaddress
import os
import socket
import struct
import sys
from contextlib import suppress

import psutil

Address = tuple[str, int]

# From Linux's netlink.h, sock_diag.h and inet_diag.h.
_NETLINK_SOCK_DIAG, _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST, _TCP_LISTEN = 4, 20, 1, 10
_ANY = 0xFFFFFFFF
_HEADER = struct.Struct("=IHHII")
_REQUEST = struct.Struct("=BBxxI2s2s16s16sIII")
_REPLY = struct.Struct("=xB62xII")


class Peers:
    def __init__(self) -> None:
        self._last = psutil.Process()

    async def is_ours(self, client: Address, server: Address) -> bool:
        known = _ask_linux(client, server)
        return await asyncio.to_thread(self.search, client, server) if known is None else known

    def search(self, client: Address, server: Address) -> bool:
        """On any system, but slowly: look through the sockets of this user's processes."""
        me, wanted = psutil.Process().username(), (_plain(client), _plain(server))

        def has_it(process: psutil.Process) -> bool:
            with suppress(psutil.Error):
                sockets = process.net_connections("tcp") if process.username() == me else []
                return wanted in [(_plain(s.laddr), _plain(s.raddr)) for s in sockets if s.raddr]
            return False

        if has_it(self._last):
            return True
        found = next(filter(has_it, psutil.process_iter()), None)
        self._last = found or self._last
        return found is not None


def _ask_linux(client: Address, server: Address) -> bool | None:
    """Takes microseconds. None where the kernel does not say."""
    if sys.platform != "linux":
        return None
    family = socket.AF_INET6 if ":" in client[0] else socket.AF_INET
    ports = [port.to_bytes(2) for _, port in (client, server)]
    hosts = [socket.inet_pton(family, host) for host, _ in (client, server)]
    request = _REQUEST.pack(family, socket.IPPROTO_TCP, _ANY, *ports, *hosts, 0, _ANY, _ANY)
    size = _HEADER.size + len(request)
    try:
        with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as kernel:
            kernel.send(_HEADER.pack(size, _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST, 0, 0) + request)
            reply = kernel.recv(8192, socket.MSG_DONTWAIT)
    except OSError:
        return None
    if _HEADER.unpack_from(reply)[1] != _SOCK_DIAG_BY_FAMILY:
        return None
    state, user, inode = _REPLY.unpack_from(reply, _HEADER.size)
    # A socket that has been closed has no inode, and reads as root's.
    return bool(state != _TCP_LISTEN and inode and user == os.geteuid())


def _plain(address: Address) -> Address:
    """Java, for one, reaches 127.0.0.1 through an IPv6 socket."""
    host = ipaddress.ip_address(address[0])
    return str(getattr(host, "ipv4_mapped", None) or host), address[1]
