"""Memory under load, through a real server.

    python -m benchmarks.memory_load scale FOLDER [--memories 100000]
    python -m benchmarks.memory_load observe FOLDER

FOLDER is as for `recall.py`; its passages are repeated, with other names in each copy.

`scale` measures recall's latency, the indexing process's memory, and a restart. Its vectors, of 384
dimensions, come from an endpoint on loopback that hashes words, since a real model would take a
quarter of an hour. That endpoint's time for the query is part of the latency.

`observe` measures the latency of one client's `observe`, in turns without and with a bulk
`remember_many` from another process, without a model and while the default one embeds.
"""

import argparse
import itertools
import json
import multiprocessing
import os
import re
import time
from pathlib import Path

import anyio
import numpy as np
import psutil

from benchmarks.common import fresh_daemon
from blackboard import connect
from blackboard.recall.embedders import open_embedder
from tests.recall.endpoint import embedding_endpoint


def read(folder, name):
    files = sorted(folder.rglob(name))
    return [json.loads(line) for file in files for line in file.read_bytes().splitlines()]


def copies(passages, count):
    for number, memory in enumerate(itertools.islice(itertools.cycle(passages), count)):
        copy = number // len(passages)
        replacement = rf"\g<0>x{chr(97 + copy % 26)}" if copy else r"\g<0>"
        yield {
            field: re.sub(r"(?<= )[A-Z][a-z]{5,}", replacement, memory[field])
            for field in ("title", "text")
            if field in memory
        } | {"key": str(number)}


async def timed(call):
    start = time.perf_counter()
    await call
    return (time.perf_counter() - start) * 1000


def indexer(daemon):
    children = psutil.Process(daemon.process.pid).children()
    return next(child for child in children if "blackboard.recall.service" in child.cmdline())


async def scale(options):
    queries = [row["query"] for row in read(options.folder, "queries.jsonl")]
    memories = list(copies(read(options.folder, "memories.jsonl"), options.memories))
    with embedding_endpoint(384) as endpoint:
        env = {"BLACKBOARD_EMBEDDINGS": "hashed", "BLACKBOARD_EMBEDDINGS_URL": endpoint.url}
        with fresh_daemon(env=env) as daemon:
            async with daemon.connect("scale", "reader") as board:
                started = time.perf_counter()
                elapsed = await timed(board.remember_many(memories))
                print(f"remember_many: {len(memories) / elapsed * 1000:,.0f} memories a second")
                while (await board.memory_status()).unembedded:
                    await anyio.sleep(0.5)
                indexed = time.perf_counter() - started
                embed = open_embedder("hashed", url=endpoint.url).embed
                times = [await timed(anyio.to_thread.run_sync(embed, [query])) for query in queries]
                print(f"embedding a query: p50 {np.median(times):.1f} ms")
                for mode in ("auto", "text", "vector", "graph"):
                    times = [await timed(board.recall(query, mode=mode)) for query in queries * 2]
                    p50, p95 = np.percentile(times, [50, 95])
                    load = os.getloadavg()[0]
                    print(f"recall, {mode}: p50 {p50:.1f} ms, p95 {p95:.1f} ms (load {load:.1f})")
                print(f"indexing process: {indexer(daemon).memory_info().rss / 1e6:.0f} MB")
                with daemon.redis() as client:
                    print(f"Redis: {client.info('memory')['used_memory'] / 1e6:.0f} MB")
                endpoint.texts.clear()
                await daemon.restart()
                elapsed = await timed(board.recall(queries[0]))
                again = len(endpoint.texts) - 1 + (await board.memory_status()).unembedded
                print(f"written, indexed and embedded in {indexed:.0f} s")
                print(
                    f"after kill -9: first recall in {elapsed / 1000:.1f} s "
                    f"({elapsed / 1000 / indexed:.2f} × that), {again} embedded again"
                )


def bulk(url, token, folder, name, started):
    async def write():
        memories = list(copies(read(folder, "memories.jsonl"), 3000))
        async with connect("load", name=name, url=url, token=token) as board:
            started.set()
            elapsed = await timed(board.remember_many(memories))
            print(f"remember_many: {len(memories) / elapsed * 1000:,.0f} memories a second")

    anyio.run(write)


async def observe_while(board, keep_going):
    times = []
    while keep_going():
        times.append(await timed(board.observe(f"host-{len(times) % 500}", "status", "up")))
    return np.percentile(times, [50, 99])


async def observe(options):
    spawn = multiprocessing.get_context("spawn")
    for model in ("none", "auto") * 2:
        with fresh_daemon(env={"BLACKBOARD_EMBEDDINGS": model}) as daemon:
            async with daemon.connect("load", "probe") as board:
                for seconds in (1, 5):  # The first second warms up.
                    end = time.monotonic() + seconds
                    quiet = await observe_while(board, lambda end=end: time.monotonic() < end)
                started = spawn.Event()
                arguments = (daemon.url, daemon.token, options.folder, "writer", started)
                writer = spawn.Process(target=bulk, args=arguments)
                writer.start()
                started.wait(120)
                while await board.memory("0", namespace="writer") is None:
                    await anyio.sleep(0.01)
                busy = await observe_while(board, writer.is_alive)
        print(
            f"observe, model {model}: p50 {quiet[0]:.2f} -> {busy[0]:.2f} ms, "
            f"p99 {quiet[1]:.2f} -> {busy[1]:.2f} ms ({busy[1] / quiet[1]:.2f} times)"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("what", choices=["scale", "observe"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--memories", type=int, default=100_000)
    options = parser.parse_args()
    anyio.run({"scale": scale, "observe": observe}[options.what], options)


if __name__ == "__main__":
    main()
