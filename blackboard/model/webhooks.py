"""Webhooks, and the addresses that they may reach."""

from datetime import datetime
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Literal
from urllib.parse import urlsplit

from pydantic import Field

from blackboard.model.record import Frozen

MAX_WEBHOOKS = 20
"""On one board."""
SECRET_PREFIX = "whsec_"

# Clouds serve a machine's credentials at a link-local address, or at one of these.
_METADATA = {
    ip_address(address)
    for address in ("fd00:ec2::254", "fd20:ce::254", "100.100.100.200", "168.63.129.16")
}
_NAT64 = ip_network("64:ff9b::/96")


class Webhook(Frozen):
    """An address to which a board's events are sent, and how that is going."""

    id: str
    url: str
    """Its scheme, host and port. The rest often holds a token, and is never shown."""
    types: list[str]
    """Patterns of event types. Empty means all."""
    state: Literal["active", "retrying", "open", "held", "disabled"]
    """`open`: its breaker is. `held`: since a restore. `disabled`: the receiver answered 410."""
    after: int
    """The seq up to which it has sent what it should."""
    delivered: int
    """The number of messages that the receiver has accepted."""
    missed: int
    """Events, of any type, that retention removed before they could be sent."""
    failures: int
    """Attempts that have failed in a row."""
    error: str | None
    """Why the last of them failed."""
    retry_at: datetime | None
    created: datetime
    by: str


class NewWebhook(Webhook):
    """A webhook that was just added, with its secret."""

    secret: str = Field(repr=False)
    """Verifies its signatures. It is shown this once."""


def shown_url(url: str) -> str:
    parts = urlsplit(url)
    has_more = parts.path.strip("/") or parts.query
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}/{'…' if has_more else ''}"


def address_problem(host: str, *, allow_private: bool) -> str | None:
    """Why a webhook may not connect to this IP address, if so. A name has no problem itself."""
    try:
        address = ip_address(host.partition("%")[0])
    except ValueError:
        return None
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    if address.is_link_local or address in _METADATA:
        return "is a link-local or cloud metadata address"
    if address.is_multicast or address.is_unspecified:
        return "is not the address of one machine"
    if not (allow_private or address.is_global):
        return "is a private address, which webhooks.private_addresses does not allow"
    return None
