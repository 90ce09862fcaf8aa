"""The daemon: Redis, the gateway and the controller in one process."""

import json
import logging
import os
import signal
import socket
import tomllib
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import anyio
import uvicorn
from starlette.applications import Starlette

from blackboard.model.discovery import modules_of
from blackboard.model.errors import SetupError
from blackboard.model.local import ADDRESS_FILE, DEFAULT_HOST, DEFAULT_PORT, TOKEN_FILE
from blackboard.model.scopes import background
from blackboard.model.settings import Settings
from blackboard.server import auth, calls
from blackboard.server.gateway import Gateway
from controller.stages import stage_makers
from controller.supervisor import Supervisor
from namespaces import durability
from namespaces.embedded import embedded_redis
from namespaces.embedded import folder as data_folder
from namespaces.link import open_link
from namespaces.replicas import RedisSettings

logger = logging.getLogger("blackboard.daemon")

Role = Literal["all", "gateway", "controller"]


@dataclass(frozen=True)
class Options:
    data: Path
    host: str = DEFAULT_HOST
    port: int = DEFAULT_PORT
    """0 takes any free port. Local clients find it in the data folder."""
    redis: str | None = None
    role: Role = "all"
    config: Path | None = None


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The daemon handles them, since it has more to stop than the web server."""
        yield


def run(options: Options, on_ready: Callable[[str], None] | None = None) -> None:
    """Serves until SIGTERM or SIGINT. `on_ready` gets the address. Raises `SetupError`."""

    async def until_signalled() -> None:
        with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT) as signals:
            async with serving(options) as url:
                if on_ready is not None:
                    on_ready(url)
                await anext(signals)

    anyio.run(until_signalled, backend_options={"use_uvloop": True})


@asynccontextmanager
async def serving(options: Options) -> AsyncIterator[str]:
    """Serves for the length of the block, and gives the address, as `http://host:port`."""
    if options.role != "all" and options.redis is None:
        raise SetupError(
            f"--role {options.role} needs --redis URL: the Redis that the roles share."
        )
    settings = _settings(options.config)
    folder = options.data.expanduser().absolute()
    async with AsyncExitStack() as stack:
        embedded = None
        if (redis_url := options.redis) is None:
            embedded = await stack.enter_async_context(embedded_redis(folder))
            redis_url = embedded.url
        else:
            stack.enter_context(data_folder.held(folder))
        listener = stack.enter_context(_listen(options.host, options.port))
        link = await stack.enter_async_context(
            open_link(redis_url, settings.section(RedisSettings))
        )
        if embedded is None:
            for warning in await durability.inspect(link):
                logger.warning(warning)
        tasks = await stack.enter_async_context(background())
        gateway = Gateway(
            link, settings, tasks, folder=folder, redis_url=redis_url, embedded=embedded
        )
        if options.role != "gateway":
            tasks.start_soon(Supervisor(link, settings, alone=embedded is not None).run)
        url = _address(listener)
        if options.role != "controller":
            await auth.ensure_admin(link, folder / TOKEN_FILE)
        await stack.enter_async_context(_web(gateway, options.role, listener))
        data_folder.replace_text(folder / ADDRESS_FILE, url + "\n")
        stack.callback((folder / ADDRESS_FILE).unlink, missing_ok=True)
        yield url


def _settings(file: Path | None) -> Settings:
    # Each area declares its own table of the file when it is imported.
    calls.load_handlers()
    stage_makers()
    modules_of("blackboard.server.routes")
    if file is None:
        return Settings()
    try:
        data = file.read_bytes()
        return Settings(tomllib.loads(data.decode(json.detect_encoding(data))))
    except OSError as error:
        raise SetupError(f"The config file {file} cannot be read: {error.strerror}.") from None
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise SetupError(f"The config file {file} is not TOML in UTF-8: {error}.") from None


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0][0]
        return socket.create_server((host, port), family=family, backlog=4096)
    except (OSError, OverflowError) as error:
        cause = os.strerror(error.errno) if type(error) is OSError and error.errno else error
        raise SetupError(
            f"Cannot listen on {host}, port {port}: {cause}. Choose another with --host or --port."
        ) from None


def _address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@asynccontextmanager
async def _web(gateway: Gateway, role: Role, listener: socket.socket) -> AsyncIterator[None]:
    modules = modules_of("blackboard.server.routes")
    if role == "controller":
        modules = [module for module in modules if module.__name__.endswith(".health")]
    server = _Server(
        uvicorn.Config(
            Starlette(routes=[route for module in modules for route in module.routes(gateway)]),
            ws="websockets-sansio",
            ws_max_size=gateway.limits.message_bytes,
            ws_per_message_deflate=False,
            # An agent whose handler blocks its loop answers no ping, and is not dead.
            ws_ping_timeout=None,
            lifespan="off",
            log_config=None,
            log_level="warning",
            access_log=False,
            server_header=False,
            backlog=4096,
            timeout_graceful_shutdown=2,
        )
    )
    stopped = anyio.Event()

    async def serve() -> None:
        try:
            await server.serve([listener])
        finally:
            stopped.set()

    async with background() as tasks:
        tasks.start_soon(serve)
        try:
            yield
        finally:
            server.should_exit = True
            with anyio.move_on_after(5, shield=True):
                await stopped.wait()
