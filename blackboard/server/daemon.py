"""The daemon: it starts Redis, the gateway and the controller, and stops them in order."""

import logging
import os
import resource
import signal
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

import anyio
from starlette.routing import BaseRoute, Route

from blackboard._logs import is_json
from blackboard.model.errors import SetupError, Unavailable
from blackboard.model.local import ADDRESS_FILE, DEFAULT_HOST, DEFAULT_PORT, TOKEN_FILE
from blackboard.model.scopes import background
from blackboard.model.settings import RedisSettings, Settings
from blackboard.recall.service.messages import IndexerOptions
from blackboard.server import auth, config, runtime, web
from blackboard.server.attempt_batcher import AttemptBatcher
from blackboard.server.controller_process import (
    ControllerOptions,
    ControllerProcess,
    LocalController,
)
from blackboard.server.event_fanout import EventFanout
from blackboard.server.file_rewriter import FileRewriter
from blackboard.server.handlers.console_login import end_expired_tokens
from blackboard.server.indexer import Indexer
from blackboard.server.jobs import BackgroundJobs
from blackboard.server.metrics import Metrics
from blackboard.server.observation_batcher import ObservationBatcher
from blackboard.server.rate_limiter import WriteRateLimiter
from blackboard.server.readiness import Readiness
from blackboard.server.recent_queries import RecentQueries
from blackboard.server.routes import console, health, http
from blackboard.server.routes.mcp import McpEndpoint
from blackboard.server.schemas import SchemaChecker
from blackboard.server.services import Services
from blackboard.server.session import websocket_endpoint
from controller import tracing
from controller.supervisor import Supervisor
from namespaces.embedded import embedded_redis
from namespaces.embedded import folder as data_folder
from namespaces.redis import durability
from namespaces.redis.client import RedisClient, open_redis
from namespaces.redis.replicas import RECONNECT_GRACE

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

    async def serve_until_signal() -> None:
        with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT) as signals:
            async with serving(options, process) as url:
                runtime.collect_garbage_seldom()
                if on_ready is not None:
                    on_ready(url)
                await anext(signals)

    _raise_open_file_limit()
    # For worker processes: a module in the user's current folder must not shadow one of Python's.
    os.environ["PYTHONSAFEPATH"] = "1"
    process = ControllerProcess.fork() if options.role == "all" else None
    runtime.run(serve_until_signal)


@asynccontextmanager
async def serving(options: Options, process: ControllerProcess | None = None) -> AsyncIterator[str]:
    """Serves for the duration of the block. Yields the address, as `http://host:port`.

    The controller runs in `process`, if one is given.
    """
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
            stack.enter_context(data_folder.locked(folder))
        listener = stack.enter_context(web.listen(options.host, options.port))
        redis_settings = RedisSettings(wait_for_replicas=0) if embedded else settings.redis
        redis = await stack.enter_async_context(open_redis(redis_url, redis_settings))
        if process is not None:
            stack.push_async_callback(process.stop)
        tasks = await stack.enter_async_context(background())
        jobs = BackgroundJobs(tasks)
        if embedded is None:
            for warning in await durability.inspect(redis):
                logger.warning(warning)
            jobs.keep_running("Checking Redis's settings", durability.enforce, redis)
        else:
            redis.refuse_write = embedded.disk.refusal
            jobs.keep_running("Watching the disk", embedded.disk.run, redis)
        readiness = Readiness(redis, embedded.disk if embedded else None, jobs)
        jobs.start(readiness.log_changes)
        controller = None
        if options.role != "gateway":
            supervisor = Supervisor(redis, settings, alone=embedded is not None)
            supervisor.stats.on_commit = trace
            if process is not None and settings.controller.own_process:
                embedded_in = folder if embedded else None
                await process.start(
                    ControllerOptions(redis_url, redis_settings, settings, embedded_in)
                )
            elif process is not None:
                await process.stop()
                process = None
            controller = LocalController(supervisor, process, jobs)
        indexer_options = IndexerOptions(
            redis_url=redis_url,
            redis_settings=redis_settings,
            settings=settings.recall,
            json_logs=is_json(),
        )
        schema_checker = SchemaChecker(settings.policies.listed())
        services = Services(
            settings=settings,
            limits=settings.limits,
            redis=redis,
            jobs=jobs,
            readiness=readiness,
            metrics=Metrics(redis, options.role, controller, readiness),
            rate_limiter=WriteRateLimiter(settings.limits),
            revocations=auth.Revocations(redis),
            event_fanout=EventFanout(jobs),
            observation_batcher=ObservationBatcher(settings.limits, jobs, schema_checker),
            attempt_batcher=AttemptBatcher(jobs),
            schema_checker=schema_checker,
            indexer=Indexer(indexer_options, jobs),
            recent_queries=RecentQueries(),
            file_rewriter=FileRewriter.start(redis, jobs),
        )
        routes = _health_routes(services, metrics_token)
        endpoint = None
        if options.role != "controller":
            endpoint = websocket_endpoint(services)
            await _ensure_admin(redis, folder / TOKEN_FILE, admin_token)
            jobs.keep_running("Watching for revoked tokens", services.revocations.run)
            jobs.keep_running("Ending console logins", end_expired_tokens, redis)
            loopback_url = None
            if options.tls_cert and find_spec("mcp"):
                loopback_url = await stack.enter_async_context(_loopback_port(services))
            routes += _gateway_routes(services, loopback_url)
        services.metrics.connections = await stack.enter_async_context(
            web.serving(
                routes, endpoint, listener, services.limits, options.tls_cert, options.tls_key
            )
        )
        url = ("https://" if options.tls_cert else "http://") + web.address(listener)
        data_folder.replace_text(folder / ADDRESS_FILE, url + "\n")
        stack.callback((folder / ADDRESS_FILE).unlink, missing_ok=True)
        yield url


async def inspect_redis(url: str, settings: Settings) -> list[str]:
    """Returns the warnings that starting on this Redis would log. Raises `SetupError` if unfit."""
    async with open_redis(url, settings.redis) as redis:
        return await durability.inspect(redis)


async def _ensure_admin(redis: RedisClient, file: Path, token: str | None) -> None:
    """This is the first write, which may have to outlast the wait for a replica that is gone."""
    deadline = anyio.current_time() + RECONNECT_GRACE + 3 * redis.settings.replica_timeout + 5
    while True:
        try:
            return await auth.ensure_admin(redis, file, token)
        except Unavailable as error:
            if anyio.current_time() > deadline:
                raise
            logger.warning("Waiting to start. %s", error.message)
            await anyio.sleep(1)


def _health_routes(services: Services, metrics_token: str | None) -> list[BaseRoute]:
    return [
        Route("/healthz", health.liveness),
        Route("/readyz", partial(health.readiness, services)),
        Route("/metrics", partial(health.metrics, services, metrics_token)),
    ]


def _gateway_routes(services: Services, loopback_url: str | None) -> list[BaseRoute]:
    mcp, operations = McpEndpoint(services, loopback_url), partial(http.handle, services)
    return [
        Route("/v1/openapi.json", http.describe),
        # A board's name may contain a slash.
        Route("/v1/boards/{board:path}/{operation}", operations, methods=http.METHODS),
        Route("/mcp", mcp),
        Route("/mcp/{board:path}", mcp),
        Route("/", console.redirect),
        Route("/console", console.redirect),
        Route("/console/sign-in", partial(console.sign_in, services), methods=["POST"]),
        Route("/console/{name:path}", console.serve_file),
    ]


def _raise_open_file_limit() -> None:
    """Each connection takes a file descriptor, and the usual soft limit is 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    # macOS has no hard limit, but rejects more than this.
    wanted = 10_240 if hard == resource.RLIM_INFINITY else hard
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


@asynccontextmanager
async def _loopback_port(services: Services) -> AsyncIterator[str]:
    """Serves the websocket without TLS on loopback, for the MCP tools. Yields its address.

    The tools are a client of this gateway, whose certificate may name no address they can reach.
    """
    with web.listen("127.0.0.1", 0) as listener:
        async with web.serving([], websocket_endpoint(services), listener, services.limits):
            yield "http://" + web.address(listener)
