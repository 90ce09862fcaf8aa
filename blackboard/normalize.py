"""Canonical forms of email addresses, domains and URLs, for use as ids.

Each function is idempotent and never uses the network. When in doubt it keeps two spellings apart,
since merging two people loses one of them.
"""

import ipaddress
import re
from contextlib import suppress
from email.utils import getaddresses
from functools import cache
from typing import Any
from urllib.parse import SplitResult, quote, unquote, urlsplit

import idna

from blackboard.model.errors import InvalidInput
from blackboard.model.values import fold_text, normalize_unicode

__all__ = ["address", "domain", "email", "url"]

_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u202a\u202c\u2060\ufeff"))
_LOCAL_PART = re.compile(r'"[^"\r\n]+"|[^\s"(),:;<>@\[\]\\\x00-\x1f]+')
_HOST = re.compile(r"(?:[a-z0-9_-]{1,63}\.)+[a-z0-9-]{2,63}|localhost")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://", re.IGNORECASE)
_PHONE = re.compile(r"(?:tel:)?\+?[0-9 ().-]{7,}")
_TRACKING = re.compile(
    r"utm_.*|gclid|gbraid|wbraid|dclid|fbclid|msclkid|yclid|twclid|igshid|mc_[ce]id|mkt_tok"
    r"|_hsenc|_hsmi|_ga|_gl",
    re.IGNORECASE,
)
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_UNRESERVED = re.compile(r"[A-Za-z0-9._~-]")
_DEFAULT_PORTS = {"http": 80, "https": 443}


def email(text: str, *, drop_tag: bool = False) -> str:
    """Normalises an email address.

    Args:
        text: An address such as `Ann <Ann@Example.com>` or `mailto:ann@example.com`.
        drop_tag: Also remove a `+tag`, which most providers ignore, but not all.

    Returns:
        The bare address in lower case, such as `ann@example.com`.

    Raises:
        InvalidInput: If `text` is not exactly one email address.
    """
    given = _cleaned(text)
    if given.lower().startswith("mailto:"):
        given = unquote(given[len("mailto:") :].partition("?")[0])
    if "<" in given or "(" in given:
        found = [mailbox for _, mailbox in getaddresses([given]) if "@" in mailbox]
        given = found[0] if len(found) == 1 else ""
    local, _, domain_part = given.rpartition("@")
    host = _host(domain_part)
    if host is None or not _LOCAL_PART.fullmatch(local):
        raise _invalid(text, "one email address", "ann@example.com")
    if drop_tag and not local.startswith('"'):
        local = local.partition("+")[0] or local
    return f"{normalize_unicode('NFC', local.lower())}@{host}"


def domain(text: str, *, registrable: bool = False) -> str:
    """Extracts and normalises a domain.

    Args:
        text: A URL, an email address or a bare host name.
        registrable: Also remove subdomains, by the Public Suffix List: `shop.example.co.uk` gives
            `example.co.uk`, while `ann.github.io` stays.

    Returns:
        The host in lower-case ASCII, without `www.`.

    Raises:
        InvalidInput: If `text` has no valid host.
    """
    try:
        host = _without_www(email(text).rpartition("@")[2] if _is_mail(text) else _split(text)[1])
    except InvalidInput:
        raise _invalid(text, "a domain", "example.com") from None
    if registrable and not _is_ip(host):
        return _suffixes().privatesuffix(host) or host
    return host


def url(text: str) -> str:
    """Normalises a URL. The result identifies a page; to fetch the page, use the original.

    It drops credentials, the default port, tracking parameters, a trailing slash and a fragment
    that is not a route, and sorts the query.

    Args:
        text: A URL such as `http://www.Example.com/a/?utm_source=x#top`.

    Returns:
        Its canonical form, such as `https://example.com/a`.

    Raises:
        InvalidInput: If `text` is not a URL.
    """
    parts, host = _split(text)
    host = f"[{host}]" if ":" in host else _without_www(host)
    scheme = "https" if parts.scheme == "http" else parts.scheme
    if parts.port not in (None, _DEFAULT_PORTS.get(parts.scheme), _DEFAULT_PORTS.get(scheme)):
        host += f":{parts.port}"
    pairs = [pair.partition("=") for pair in _escaped(parts.query).split("&") if pair]
    kept = sorted((pair for pair in pairs if not _TRACKING.fullmatch(pair[0])), key=lambda p: p[0])
    query = "?" + "&".join(map("".join, kept)) if kept else ""
    route = "#" + _escaped(parts.fragment) if parts.fragment.startswith(("/", "!")) else ""
    return f"{scheme}://{host}{_resolved(_escaped(parts.path))}{query}{route}"


def address(text: str) -> str:
    """Normalises any recipient, as the suppression list does.

    Args:
        text: An email address, a phone number, a domain, a URL, or other text such as a handle.

    Returns:
        Its canonical form. Other text loses only differences of case and spacing.

    Raises:
        InvalidInput: If `text` is not a string.
    """
    given = _cleaned(text)
    if _PHONE.fullmatch(given) and not _is_ip(given) and re.search("[0-9]", given):
        return re.sub(r"[^+0-9]", "", given)
    with suppress(InvalidInput):
        if given.startswith(("@", "*@")) and "." in given:
            return domain(given.partition("@")[2])
        if _is_mail(given):
            return email(given)
        page = url(given)
        return host if page == f"https://{(host := domain(given))}" else page
    return fold_text(given)


def _cleaned(text: str) -> str:
    if not isinstance(text, str):
        raise InvalidInput(f"Only text can be normalised, and this is {type(text).__name__}.")
    return text.translate(_INVISIBLE).strip()


def _invalid(text: str, kind: str, example: str) -> InvalidInput:
    return InvalidInput(f"{text!r:.120} is not {kind}. Give one such as {example}.")


def _is_mail(text: str) -> bool:
    given = _cleaned(text)
    return "@" in re.split("[/?#]", given)[0] or (given.endswith(">") and "@" in given)


def _is_ip(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def _host(name: str) -> str | None:
    if _is_ip(name):
        return ipaddress.ip_address(name).compressed
    if not name.isascii():
        try:
            name = idna.encode(name, uts46=True).decode()
        except UnicodeError:
            return None
    name = name.lower().removesuffix(".")
    return name if len(name) <= 253 and _HOST.fullmatch(name) else None


def _split(text: str) -> tuple[SplitResult, str]:
    given = _cleaned(text)
    if ":" in given and _is_ip(given):
        given = f"[{given}]"
    with suppress(ValueError):
        parts = urlsplit(given if _SCHEME.match(given) else "https://" + given.removeprefix("//"))
        if parts.port != 0 and not _is_mail(given) and (host := _host(parts.hostname or "")):
            given.encode()
            return parts, host
    raise _invalid(text, "a URL", "https://example.com/about")


@cache
def _suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()


def _without_www(host: str) -> str:
    # In www.gov.uk it is the name itself.
    while host.startswith("www.") and _suffixes().privatesuffix(host[4:]):
        host = host[4:]
    return host


def _escaped(part: str) -> str:
    def shortest(escape: re.Match[str]) -> str:
        character = chr(int(escape[0][1:], 16))
        return character if _UNRESERVED.fullmatch(character) else escape[0].upper()

    whole = re.sub(r"%(?![0-9a-fA-F]{2})", "%25", part)
    return _ESCAPE.sub(shortest, quote(whole, safe="%/?:@!$&'()*+,;="))


def _resolved(path: str) -> str:
    segments: list[str] = []
    for segment in path.split("/")[1:]:
        if segment == "..":
            del segments[-1:]
        elif segment != ".":
            segments.append(segment)
    return "".join(f"/{segment}" for segment in segments).rstrip("/")
