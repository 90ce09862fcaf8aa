"""The daemon: Redis, the gateway and the controller in one process."""

import gc
import logging
import resource
import signal
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

import anyio
from starlette.routing import BaseRoute

from blackboard.model.discovery import modules_of
from blackboard.model.errors import SetupError
from blackboard.model.local import ADDRESS_FILE, DEFAULT_HOST, DEFAULT_PORT, TOKEN_FILE
from blackboard.model.scopes import background
from blackboard.model.settings import Settings
from blackboard.server import auth, config, web
from blackboard.server.metrics import Metrics
from blackboard.server.routes import health, websocket
from blackboard.server.services import Services
from controller import tracing
from controller.supervisor import Supervisor
from namespaces.embedded import embedded_redis
from namespaces.embedded import folder as data_folder
from namespaces.redis import durability
from namespaces.redis.client import RedisClient, open_redis
from namespaces.stores import tokens

logger = logging.getLogger("blackboard.daemon")

Role = Literal["all", "gateway", "controller"]


@dataclass(frozen=True)
class Options:
    data: Path
    host: str = DEFAULT_HOST
    port: int = DEFAULT_PORT
    """0 takes any free port. Local clients find it in the data folder."""
    redis: str | None = field(default=None, repr=False)
    role: Role = "all"
    config: Path | None = None
    admin_token_file: Path | None = None
    metrics_token_file: Path | None = None
    tls_cert: Path | None = None
    tls_key: Path | None = None


def run(options: Options, on_ready: Callable[[str], None] | None = None) -> None:
    """Serves until SIGTERM or SIGINT. `on_ready` gets the address. Raises `SetupError`."""

    async def until_signalled() -> None:
        with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT) as signals:
            async with serving(options) as url:
                # Loaded code never becomes garbage, and cached topics rarely do. Looking for
                # cycles among them at the usual pace takes a good part of the controller's time.
                gc.freeze()
                gc.set_threshold(50_000, 20, 100)
                if on_ready is not None:
                    on_ready(url)
                await anext(signals)

    _allow_many_files()
    anyio.run(until_signalled, backend_options={"use_uvloop": True})


@asynccontextmanager
async def serving(options: Options) -> AsyncIterator[str]:
    """Serves for the length of the block, and gives the address, as `http://host:port`."""
    if options.role != "all" and options.redis is None:
        raise SetupError(
            f"--role {options.role} needs --redis URL: the Redis that the roles share."
        )
    settings = config.read_settings(options.config)
    if options.redis is None and settings.redis.wait_for_replicas:
        raise SetupError("redis.wait_for_replicas needs --redis URL: the embedded one has none.")
    admin_token, metrics_token = (
        config.read_token(file, f"{kind} token file") if file else None
        for kind, file in (
            ("admin", options.admin_token_file),
            ("metrics", options.metrics_token_file),
        )
    )
    config.check_certificate(options.tls_cert, options.tls_key)
    folder = options.data.expanduser().absolute()
    async with AsyncExitStack() as stack:
        trace = stack.enter_context(tracing.exporting(settings.tracing))
        embedded = None
        if (redis_url := options.redis) is None:
            embedded = await stack.enter_async_context(embedded_redis(folder))
            redis_url = embedded.url
        else:
            stack.enter_context(data_folder.held(folder))
        listener = stack.enter_context(web.listen(options.host, options.port))
        redis = await stack.enter_async_context(open_redis(redis_url, settings.redis))
        if embedded is None:
            for warning in await durability.inspect(redis):
                logger.warning(warning)
        tasks = await stack.enter_async_context(background())
        services = Services(
            redis, settings, tasks, folder=folder, redis_url=redis_url, embedded=embedded
        )
        metrics = services.service(Metrics)
        metrics.role, metrics.token = options.role, metrics_token
        if options.role != "gateway":
            metrics.supervisor = Supervisor(redis, settings, alone=embedded is not None)
            metrics.supervisor.stats.on_commit = trace
            tasks.start_soon(metrics.supervisor.run)
        url = ("https://" if options.tls_cert else "http://") + web.address(listener)
        if options.role != "controller":
            await _ensure_admin(redis, folder, admin_token)
            if options.tls_cert and find_spec("mcp"):
                await stack.enter_async_context(_inner_port(services))
        routes = _routes(services, options.role)
        metrics.connections = await stack.enter_async_context(
            web.serving(routes, listener, services.limits, options.tls_cert, options.tls_key)
        )
        data_folder.replace_text(folder / ADDRESS_FILE, url + "\n")
        stack.callback((folder / ADDRESS_FILE).unlink, missing_ok=True)
        yield url


async def inspect_redis(url: str, settings: Settings) -> list[str]:
    """What a start on this Redis would warn of. Raises `SetupError` if it would be refused."""
    async with open_redis(url, settings.redis) as redis:
        return await durability.inspect(redis)


async def _ensure_admin(redis: RedisClient, folder: Path, shared: str | None) -> None:
    if shared is not None:
        (known,) = await tokens.find(redis, [tokens.hashed(shared)])
        if known is not None and (known.revoked or known.role != "admin"):
            state = "was revoked" if known.revoked else "is not an admin's"
            raise SetupError(f"The token in --admin-token-file {state}. Put a new one there.")
        data_folder.replace_text(folder / TOKEN_FILE, shared + "\n")
        (folder / TOKEN_FILE).chmod(0o600)
    await auth.ensure_admin(redis, folder / TOKEN_FILE)


def _allow_many_files() -> None:
    """Each connection takes one, and the usual soft limit is 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    # macOS has no hard limit, and yet refuses more than this.
    wanted = 10_240 if hard == resource.RLIM_INFINITY else hard
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


@asynccontextmanager
async def _inner_port(services: Services) -> AsyncIterator[None]:
    """A plain websocket on loopback, for the MCP tools.

    They are a client of this gateway, and its certificate need not name an address that they reach.
    """
    with web.listen("127.0.0.1", 0) as listener:
        async with web.serving(websocket.routes(services), listener, services.limits):
            services.inner_url = "http://" + web.address(listener)
            yield


def _routes(services: Services, role: Role) -> list[BaseRoute]:
    modules = [health] if role == "controller" else modules_of("blackboard.server.routes")
    return [route for module in modules for route in module.routes(services)]
