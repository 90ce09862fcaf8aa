"""Recognizes addresses of this machine. A request to one must never go through a proxy."""

import socket
from ipaddress import IPv6Address, ip_address
from urllib.parse import urlsplit

_NAMES = ("localhost", "localhost.localdomain", "ip6-localhost", "ip6-loopback")


def is_loopback(url: str) -> bool:
    """Whether the URL's host is `localhost` or a loopback address, in any spelling."""
    try:
        host = (urlsplit(url).hostname or "").removesuffix(".")
        if host in _NAMES or host.endswith(".localhost"):
            return True
        address = ip_address(host if ":" in host else socket.inet_aton(host))
    except (OSError, ValueError):
        return False
    if isinstance(address, IPv6Address):
        address = address.ipv4_mapped or address
    # Servers print 0.0.0.0 as their address, and connecting to it reaches this machine.
    return address.is_loopback or address.is_unspecified
