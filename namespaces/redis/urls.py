"""Redis URLs: which kind of deployment one names, and how to connect to its nodes."""

from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import unquote

from redis.asyncio.connection import AbstractConnection, Connection, parse_url

from blackboard.model.errors import SetupError

Node = str
"""`host:port`, or the empty string for the only node of a direct URL."""

_Kind = Literal["direct", "cluster", "sentinel"]
_SCHEMES: dict[str, _Kind] = {
    "redis": "direct",
    "rediss": "direct",
    "unix": "direct",
    "redis+cluster": "cluster",
    "rediss+cluster": "cluster",
    "redis+sentinel": "sentinel",
    "rediss+sentinel": "sentinel",
}
_TLS_OPTIONS = (
    "ssl_ca_certs",
    "ssl_certfile",
    "ssl_keyfile",
    "ssl_check_hostname",
    "ssl_cert_reqs",
)
_OPTIONS = ("db", "username", "password", "client_name", "socket_connect_timeout")
_SENTINEL_OPTIONS = ("sentinel_username", "sentinel_password")
_DEFAULTS: dict[str, Any] = {"protocol": 2, "socket_timeout": None, "socket_connect_timeout": 5}


@dataclass(frozen=True)
class RedisUrl:
    kind: _Kind
    seeds: list[Node]
    """Some nodes of the cluster, or the sentinels."""
    service: str
    """The name under which the sentinels know the primary."""
    options: dict[str, Any] = field(repr=False)

    def connection_options(self, node: Node = "", *, to_sentinel: bool = False) -> dict[str, Any]:
        """Returns redis-py's keyword arguments for a connection. They leave its retries off."""
        options = _DEFAULTS | self.options
        username, password = (options.pop(name, None) for name in _SENTINEL_OPTIONS)
        if to_sentinel:
            options.update(username=username, password=password, db=0)
        if node:
            host, _, port = node.rpartition(":")
            options.update(host=host.strip("[]"), port=int(port))
        if "path" not in options:
            options["socket_keepalive"] = True
        return options

    def connection(self, node: Node) -> AbstractConnection:
        """Returns a connection that opens on first use."""
        options = self.connection_options(node)
        connection: AbstractConnection = options.pop("connection_class", Connection)(**options)
        return connection


def parse(url: str) -> RedisUrl:
    """Raises `SetupError`, which never quotes the URL, since that may contain a password."""
    scheme, _, rest = url.strip().partition("://")
    scheme = scheme.lower()
    if (kind := _SCHEMES.get(scheme)) is None:
        raise _url_error("it must start with " + ", ".join(f"{name}://" for name in _SCHEMES))
    seeds, service = [""], ""
    if kind != "direct":
        rest, _, query = rest.partition("?")
        authority, _, path = rest.partition("/")
        user, at, hosts = authority.rpartition("@")
        seeds = [
            _parse_node(host, 6379 if kind == "cluster" else 26379) for host in hosts.split(",")
        ]
        if kind == "sentinel":
            service, _, path = path.partition("/")
            if not service:
                raise _url_error("name the primary, as in redis+sentinel://a:26379,b:26379/NAME")
        rest = f"{user}{at}/{path}?{query}"  # redis-py parses all but the list of hosts.
    try:
        options = dict(parse_url(f"{scheme.partition('+')[0]}://{rest}"))
    except ValueError:
        raise _url_error(
            "a port or an option is malformed. In a password, write / ? # @ as %2F %3F %23 %40"
        ) from None
    allowed = [*_OPTIONS]
    allowed += _TLS_OPTIONS if scheme.startswith("rediss") else ()
    allowed += _SENTINEL_OPTIONS if kind == "sentinel" else ()
    address = {"path"} if scheme == "unix" else {"host", "port"}
    if options.keys() - {*allowed, *address, "connection_class"}:
        raise _url_error(f"{scheme}:// takes only the options {', '.join(allowed)}")
    if "ssl_cert_reqs" in options:
        # Celery and some providers spell it as Python's constant, CERT_REQUIRED.
        options["ssl_cert_reqs"] = str(options["ssl_cert_reqs"]).lower().removeprefix("cert_")
        if options["ssl_cert_reqs"] not in ("required", "optional", "none"):
            raise _url_error("ssl_cert_reqs must be required, optional or none")
    if scheme == "unix" and "path" not in options:
        raise _url_error("give the socket's path, as in unix:///run/redis.sock")
    if kind == "cluster" and options.get("db"):
        raise _url_error("a cluster has database 0 only")
    return RedisUrl(kind, seeds, unquote(service), options)


def _parse_node(given: str, default_port: int) -> Node:
    host, colon, port = given.strip().rpartition(":")
    if not colon or port.endswith("]"):
        host, port = given.strip(), str(default_port)
    if not host or not (port.isascii() and port.isdigit() and 0 < int(port) < 65536):
        raise _url_error(
            "list the nodes as host:port,host:port. In a password, write / and ? as %2F and %3F"
        )
    return f"{host}:{port}"


def _url_error(cause: str) -> SetupError:
    return SetupError(f"The Redis URL cannot be used: {cause}.")
