"""The indexing process. It ends when its input does, so it never outlives its gateway."""

import asyncio
import gc
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable

import anyio

from blackboard._logs import log_as_json
from blackboard.model.scopes import background
from blackboard.recall.service.handler import IndexRequestHandler
from blackboard.recall.service.messages import IndexerOptions, IndexRequest
from namespaces.redis.client import open_redis


def _read_lines(deliver: Callable[[bytes], object]) -> None:
    """Runs in a thread, and so sees the end of input whatever the rest is busy with."""
    for line in sys.stdin.buffer:
        deliver(line)
    os._exit(0)


async def _serve() -> None:
    # Whatever a library prints must not mix with the replies.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    lines: asyncio.Queue[bytes] = asyncio.Queue()
    loop = asyncio.get_running_loop()
    threading.Thread(
        target=_read_lines,
        args=(lambda line: loop.call_soon_threadsafe(lines.put_nowait, line),),
        daemon=True,
    ).start()
    config = IndexerOptions.model_validate_json(await lines.get())
    if config.json_logs:
        log_as_json()

    async def respond(request: IndexRequest) -> None:
        reply = await handler.handle(request)
        if request.number:
            try:
                replies.write(reply.model_dump_json().encode() + b"\n")
                replies.flush()
            except BrokenPipeError:
                os._exit(0)

    async with open_redis(config.redis_url, config.redis_settings) as redis, background() as tasks:
        handler = IndexRequestHandler(redis, config.settings, tasks)
        while True:
            tasks.start_soon(respond, IndexRequest.model_validate_json(await lines.get()))


def main() -> None:
    # Ctrl-C reaches the whole group of processes; the gateway decides when this one ends.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    # A full collection walks the whole index, which holds no cycles, and stalls a recall.
    gc.set_threshold(5000, 20, 1000)
    anyio.run(_serve)


if __name__ == "__main__":
    main()
