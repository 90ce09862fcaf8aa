"""Sends input that exceeds each limit. Fails unless each is rejected within a second.

    python -m benchmarks.limits

Requests go over HTTP or a bare websocket where the client would reject them itself. The daemon's
memory is capped at 512 MiB above its size at startup (Linux only). The limits on rate, steps and
board size are set low, so that they are reached quickly. The others are the defaults.
"""

import asyncio
import json
import sys
import time
from contextlib import AsyncExitStack, suppress

import httpx
import psutil
import websockets

from benchmarks.common import fresh_daemon
from blackboard import BlackboardError, RateLimited
from blackboard.model import wire
from blackboard.model.limits import MIB

MAX_EXTRA_MEMORY = 512 * MIB
CONFIG = f"""[limits]
writes_per_second = 2000
run_steps = 20
board_bytes = {8 * MIB}
authenticate_seconds = 0.2
"""


def observation(value="1", subject="s", attribute="a", more=""):
    return f'{{"subject":"{subject}","attribute":"{attribute}","value":{value}{more}}}'.encode()


def bodies():
    """(limit, input, body of an `observe`, and the expected error if it is not the limit's)"""
    many, unparsed = 7 * MIB, "invalid_input"
    yield "name_chars", "an attribute of 15 MiB", observation(attribute="a" * 15 * MIB)
    yield "subject_chars", "a subject of 15 MiB", observation(subject="s" * 15 * MIB)
    yield "value_bytes", "a text of 15 MiB", observation(json.dumps("v" * 15 * MIB))
    yield "value_bytes", "7 million numbers", observation("[" + "0," * many + "0]")
    yield (
        "value_bytes",
        "5 million empty lists",
        observation("[" + "[]," * 5 * MIB + "0]"),
        unparsed,
    )
    yield "value_bytes", "900,000 empty lists", observation("[" + "[]," * 900_000 + "0]")
    yield "nesting", "65 levels", observation("[" * 65 + "]" * 65)
    yield "nesting", "7 million levels", observation("[" * many + "]" * many), unparsed
    evidence = ',"evidence":[' + '"e",' * 3 * MIB + '"e"]'
    yield "list_items", "3 million pieces of evidence", observation(more=evidence)


class Trials:
    def __init__(self, process):
        self._cpu = lambda: sum(process.cpu_times()[:2])
        self.failed = False
        print("| Limit | Input | Error | Seconds | Daemon's CPU seconds |\n|---|---|---|---|---|")

    async def expect_error(self, limit, what, attempt, instead=None):
        """`instead` is the error for input that is rejected before it can be measured."""
        started, cpu = time.perf_counter(), self._cpu()
        try:
            error_name = await attempt
        except BlackboardError as error:
            error_name = error.details.get("limit") or error.code
        elapsed, cpu = time.perf_counter() - started, self._cpu() - cpu
        is_right = error_name == (instead or limit)
        self.failed |= elapsed > 1 or not is_right
        result = error_name if is_right else f"wrong: {error_name}"
        print(f"| `{limit}` | {what} | {result} | {elapsed:.2f} | {cpu:.2f} |")


async def over_http(daemon, trials):
    async def post(content):
        reply = await http.post("/v1/boards/limits/observe", content=content)
        if reply.is_error:
            raise wire.decode_error(reply.json()["error"])

    async def endless():
        for _ in range(32):
            yield b" " * MIB

    headers = {"Authorization": f"Bearer {daemon.token}", "Content-Type": "application/json"}
    async with httpx.AsyncClient(
        base_url=daemon.url, headers=headers, timeout=60, trust_env=False
    ) as http:
        for limit, what, body, *instead in bodies():
            await trials.expect_error(limit, what, post(body), *instead)
        await trials.expect_error("message_bytes", "a body of 32 MiB", post(endless()))


async def over_a_websocket(daemon, trials):
    async def send(message):
        url = daemon.url.replace("http", "ws", 1) + wire.PATH
        async with websockets.connect(url, proxy=None, compression=None) as socket:
            if message is None:
                raise wire.decode_error(json.loads(await socket.recv())["error"])
            with suppress(websockets.ConnectionClosed):
                await socket.send(message)
                await socket.recv()
            return f"code {socket.close_code}"

    await trials.expect_error("authenticate_seconds", "silence, for 0.2 s", send(None))
    await trials.expect_error(
        "message_bytes", "a frame of 17 MiB", send(b" " * 17 * MIB), "code 1009"
    )


async def through_the_client(daemon, trials):
    async with daemon.connect("findings") as board:
        await board.set_policy("a", many=True)
        await board.observe_many(
            [{"subject": "s", "attribute": "a", "value": n} for n in range(1000)]
        )
        await board.settle()
        await trials.expect_error("topic_findings", "the 1,001st", board.observe("s", "a", "more"))
    async with daemon.connect("steps", "a") as board, board.run("long") as run:
        for number in range(20):
            await run.step(f"step {number}", int)
        await trials.expect_error("run_steps", "one step more", run.step("more", int))
    async with daemon.connect("full", "a") as board:
        for number in range(8):
            await board.observe(f"s{number}", "a", "v" * 1_000_000)
        await trials.expect_error(
            "board_bytes", "1 MB more", board.observe("s", "a", "v" * 1_000_000)
        )
    async with daemon.connect("readers") as board, AsyncExitStack() as stack:
        for _ in range(1000):
            await stack.enter_async_context(board.subscribe())
        one_more = stack.enter_async_context(board.subscribe())
        await trials.expect_error("subscriptions", "the 1,001st", one_more)
    async with daemon.connect("fast", "a") as board:

        async def burst():
            rows = [{"subject": "s", "attribute": "a", "value": 1}] * 1000
            for outcome in await asyncio.gather(
                *(board.observe_many(rows) for _ in range(5)), return_exceptions=True
            ):
                if isinstance(outcome, RateLimited):
                    raise outcome

        await trials.expect_error("writes_per_second", "5,000 at once", burst())


def main():
    with fresh_daemon(config=CONFIG) as daemon:
        process = psutil.Process(daemon.process.pid)
        trials = Trials(process)
        max_memory = process.memory_info().data + MAX_EXTRA_MEMORY
        process.rlimit(psutil.RLIMIT_DATA, (max_memory, max_memory))
        for run_trials in (over_http, over_a_websocket, through_the_client):
            asyncio.run(run_trials(daemon, trials))
        trials.failed |= "MemoryError" in daemon.log.read_text()
    sys.exit("Not every input was rejected in time." if trials.failed else 0)


if __name__ == "__main__":
    main()
