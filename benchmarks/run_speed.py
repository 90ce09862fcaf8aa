"""Durable steps a second beside other engines, resuming a long run, and paging many records.

    uv sync --group bench
    python -m benchmarks.run_speed steps [--steps 1000] [--rounds 3] [--temporal PROGRAM]
    python -m benchmarks.run_speed resume
    python -m benchmarks.run_speed records

`steps` runs one workflow of trivial steps, one after another, on each engine in turn, for several
rounds. CPU time is that of this process and of the engine's servers. Temporal needs its command
line (conda-forge's `temporalio-cli`), and is left out without it.
"""

import argparse
import asyncio
import shutil
import socket
import sqlite3
import statistics
import subprocess
import tempfile
import time
import uuid
from contextlib import ExitStack, closing, contextmanager
from datetime import timedelta
from typing import TypedDict

import psutil
from anyio.from_thread import start_blocking_portal

import blackboard
import blackboard.sync
from benchmarks.common import fresh_daemon


def add_one(number: int) -> int:
    return number + 1


async def add_one_async(number: int) -> int:
    return number + 1


def new_id():
    return uuid.uuid4().hex


def sqlite_durability(execute):
    synchronous = ["OFF", "NORMAL", "FULL", "EXTRA"][execute("PRAGMA synchronous").fetchone()[0]]
    return f"journal {execute('PRAGMA journal_mode').fetchone()[0]}, synchronous {synchronous}"


def servers_of(daemon):
    with daemon.redis() as redis:
        durability = "appendfsync " + redis.config_get("appendfsync")["appendfsync"]
    children = psutil.Process(daemon.process.pid).children()
    return [daemon.process.pid, *(child.pid for child in children)], durability


async def count_up(run, steps):
    number = 0
    for step in range(steps):
        number = await run.step(f"step {step}", add_one_async, number)
    return number


@contextmanager
def ours_async(daemon):
    async def workflow(steps):
        async with board.run(new_id()) as run:
            return await count_up(run, steps)

    # One connection for all rounds, as the others have, on the standard event loop.
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(daemon.connect("speed")) as board,
    ):
        yield lambda steps: portal.call(workflow, steps), *servers_of(daemon)


@contextmanager
def ours_sync(daemon):
    def workflow(steps):
        number = 0
        with board.run(new_id()) as run:
            for step in range(steps):
                number = run.step(f"step {step}", add_one, number)
        return number

    with blackboard.sync.connect("speed", url=daemon.url, token=daemon.token) as board:
        yield workflow, *servers_of(daemon)


@contextmanager
def dbos(folder):
    from dbos import DBOS

    url = f"sqlite:///{folder}/dbos.sqlite"
    engine = DBOS(config={"name": "speed", "system_database_url": url, "log_level": "ERROR"})
    step = DBOS.step()(add_one)

    @DBOS.workflow()
    def workflow(steps):
        number = 0
        for _ in range(steps):
            number = step(number)
        return number

    DBOS.launch()
    with engine._sys_db.engine.connect() as connection:
        durability = sqlite_durability(connection.exec_driver_sql)
    yield workflow, [], durability
    DBOS.destroy()


class CounterState(TypedDict):
    number: int
    steps: int


@contextmanager
def langgraph(folder):
    from langgraph.checkpoint.sqlite import SqliteSaver
    from langgraph.graph import END, START, StateGraph

    graph = StateGraph(CounterState)
    graph.add_node("step", lambda state: {"number": add_one(state["number"])})
    graph.add_edge(START, "step")
    graph.add_conditional_edges("step", lambda s: END if s["number"] == s["steps"] else "step")

    def workflow(steps):
        config = {"configurable": {"thread_id": new_id()}, "recursion_limit": steps + 10}
        return app.invoke({"number": 0, "steps": steps}, config, durability="sync")["number"]

    with closing(sqlite3.connect(f"{folder}/graph.sqlite", check_same_thread=False)) as database:
        saver = SqliteSaver(database)
        saver.setup()
        app = graph.compile(checkpointer=saver)
        yield workflow, [], 'durability="sync", ' + sqlite_durability(database.execute)


@contextmanager
def temporal(folder, program):
    from temporalio import activity, workflow
    from temporalio.client import Client
    from temporalio.worker import UnsandboxedWorkflowRunner, Worker

    step = activity.defn(add_one_async)

    async def run(self, steps: int) -> int:
        number, limit = 0, timedelta(minutes=1)
        for _ in range(steps):
            number = await workflow.execute_activity(step, number, start_to_close_timeout=limit)
        return number

    run.__qualname__ = "Count.run"  # Temporal refuses a workflow that is defined in a function.
    count = workflow.defn(type("Count", (), {"run": workflow.run(run)}))

    async def start():
        while server.poll() is None:
            try:
                client = await Client.connect(f"127.0.0.1:{port}")
            except RuntimeError:
                await asyncio.sleep(0.2)
                continue
            options = {"activities": [step], "workflow_runner": UnsandboxedWorkflowRunner()}
            return client, Worker(client, task_queue="speed", workflows=[count], **options)
        raise RuntimeError("Temporal's server did not start.")

    async def execute(steps):
        return await client.execute_workflow("Count", steps, id=new_id(), task_queue="speed")

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [program, "server", "start-dev", "--headless", "--ip", "127.0.0.1", f"--port={port}"]
    command += [f"--db-filename={folder}/temporal.sqlite", "--log-level=never"]
    with ExitStack() as stack:
        server = stack.enter_context(subprocess.Popen(command, stdout=subprocess.DEVNULL))
        stack.callback(server.terminate)
        portal = stack.enter_context(start_blocking_portal())
        client, worker = portal.call(start)
        stack.enter_context(portal.wrap_async_context_manager(worker))
        durability = "dev server on a SQLite file, default pragmas"
        yield lambda steps: portal.call(execute, steps), [server.pid], durability


def cpu_seconds(pids):
    return time.process_time() + sum(sum(psutil.Process(pid).cpu_times()[:2]) for pid in pids)


def steps(daemon, folder, arguments):
    engines = {
        "Blackboard, async": ours_async(daemon),
        "Blackboard, sync": ours_sync(daemon),
        "DBOS, SQLite": dbos(folder),
        "LangGraph, SQLite": langgraph(folder),
    }
    if arguments.temporal:
        engines["Temporal"] = temporal(folder, arguments.temporal)
    with ExitStack() as stack:
        started = {name: stack.enter_context(engine) for name, engine in engines.items()}
        rates, costs = ({name: [] for name in started} for _ in range(2))
        for _ in range(arguments.rounds):
            for name, (workflow, pids, _) in started.items():
                # Temporal is far slower, and a short history is in its favour.
                count = max(1, arguments.steps // 10) if name == "Temporal" else arguments.steps
                workflow(10)
                began, cpu = time.perf_counter(), cpu_seconds(pids)
                if workflow(count) != count:
                    raise RuntimeError(f"{name} miscounted.")
                rates[name].append(count / (time.perf_counter() - began))
                costs[name].append((cpu_seconds(pids) - cpu) / count)
        for name, (_, _, durability) in started.items():
            rate, cost = statistics.median(rates[name]), statistics.median(costs[name])
            print(
                f"{name:<18} {rate:7,.0f} a second "
                f"({min(rates[name]):,.0f}-{max(rates[name]):,.0f}), "
                f"{rate / statistics.median(rates['DBOS, SQLite']):4.1f} x DBOS, "
                f"{cost * 1000:5.2f} ms of CPU a step; {durability}"
            )


async def resume(daemon):
    pids, _ = servers_of(daemon)
    async with daemon.connect("speed") as board:
        async with board.run("long") as run:
            for first in range(0, 10_000, 100):
                batch = range(first, first + 100)
                await asyncio.gather(*(run.step(f"step {n}", add_one_async, n) for n in batch))
        for _ in range(3):
            began, cpu = time.perf_counter(), cpu_seconds(pids)
            async with board.run("long") as run:
                number = await count_up(run, 10_000)
            took, cpu = time.perf_counter() - began, cpu_seconds(pids) - cpu
            print(f"{number:,} steps resumed in {took:.2f} s, {cpu:.2f} s of CPU")


async def records(daemon):
    def memory():
        processes = psutil.Process(), psutil.Process(daemon.process.pid)
        return "client {:.1f} MB, gateway {:.1f} MB".format(
            *(p.memory_info().rss / 1e6 for p in processes)
        )

    async with daemon.connect("speed") as board, board.run("many") as run:
        await run.records.add({"id": number, "text": "x" * 500} for number in range(100_000))
        seen = 0
        async for record in run.records.pending("look"):
            if (seen := seen + 1) % 50 == 0:
                await record.done("seen")
            if seen in (1000, 10_000, 50_000, 100_000):
                print(f"after {seen:,} records: {memory()}", flush=True)
        began = time.perf_counter()
        report = await board.report("many")
        print(f"{report.summary} (counted in {time.perf_counter() - began:.2f} s; {memory()})")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["steps", "resume", "records"])
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--temporal", default=shutil.which("temporal"))
    arguments = parser.parse_args()
    environment = {"BLACKBOARD_EMBEDDINGS": "none"}
    with tempfile.TemporaryDirectory() as folder, fresh_daemon(env=environment) as daemon:
        if arguments.what == "steps":
            steps(daemon, folder, arguments)
        else:
            asyncio.run({"resume": resume, "records": records}[arguments.what](daemon))


if __name__ == "__main__":
    main()
