"""LangGraph's savers on a 500-step graph, taking turns in one run.

    uv run --group bench python -m benchmarks.langgraph_savers [--redis URL] [--rounds 7]

Each step adds one to a counter. In the `document` graph the state also holds 100 kB that no step
changes; in `chat`, each step appends a message of 200 characters. Every saver has its defaults:
SQLite and Blackboard write to a temporary folder, and both wait for an fsync. `--redis` adds the
Redis saver (langgraph-checkpoint-redis), which needs a Redis with the JSON and search modules.
"""

import argparse
import asyncio
import operator
import statistics
import tempfile
import time
import uuid
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Annotated, TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import END, START, StateGraph

from benchmarks.common import fresh_daemon
from blackboard.integrations.langgraph import BlackboardSaver

STEPS = 500
GRAPHS = ("counter", "document", "chat")


class State(TypedDict, total=False):
    count: int
    document: str
    messages: Annotated[list[str], operator.add]


def compiled(saver, kind, method):
    def step(state):
        return {"count": state["count"] + 1} | ({"messages": ["m" * 200]} if kind == "chat" else {})

    def route(state):
        return END if state["count"] == STEPS else "step"

    def as_async(function):
        async def awaited(state):
            return function(state)

        return awaited if method == "ainvoke" else function

    builder = StateGraph(State).add_node("step", as_async(step)).add_edge(START, "step")
    return builder.add_conditional_edges("step", as_async(route)).compile(checkpointer=saver)


async def steps_per_second(saver, kind, method, durability):
    graph = compiled(saver, kind, method)
    config = {"configurable": {"thread_id": uuid.uuid4().hex}, "recursion_limit": STEPS + 1}
    start = {"count": 0} | ({"document": "d" * 100_000} if kind == "document" else {})
    started = time.perf_counter()
    if method == "invoke":
        graph.invoke(start, config, durability=durability)
        elapsed, state = time.perf_counter() - started, graph.get_state(config)
    else:
        await graph.ainvoke(start, config, durability=durability)
        elapsed, state = time.perf_counter() - started, await graph.aget_state(config)
    assert state.values["count"] == STEPS
    return STEPS / elapsed


async def savers(stack, folder, redis):
    """Each one's saver for `invoke` and for `ainvoke`."""
    daemon = stack.enter_context(fresh_daemon(env={"BLACKBOARD_EMBEDDINGS": "none"}))
    ours = stack.enter_context(BlackboardSaver(url=daemon.url, token=daemon.token))
    found = {
        "Blackboard": (ours, ours),
        "SQLite": (
            stack.enter_context(SqliteSaver.from_conn_string(str(folder / "sync.db"))),
            await stack.enter_async_context(
                AsyncSqliteSaver.from_conn_string(str(folder / "a.db"))
            ),
        ),
    }
    if redis:
        from langgraph.checkpoint.redis import AsyncRedisSaver, RedisSaver

        found["Redis"] = (
            stack.enter_context(RedisSaver.from_conn_string(redis)),
            await stack.enter_async_context(AsyncRedisSaver.from_conn_string(redis)),
        )
        found["Redis"][0].setup()
    return found | {"in memory": (InMemorySaver(), InMemorySaver())}


async def main(options):
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        found = await savers(stack, folder, options.redis)
        print(f"Steps a second, the median of {options.rounds} rounds\n")
        print("| Graph | Call |", " | ".join(found), "|\n|" + "---|" * (len(found) + 2))
        for kind in options.graphs:
            for at, method in enumerate(("invoke", "ainvoke")):
                rates = {name: [] for name in found}
                for _ in range(options.rounds):
                    for name, pair in found.items():
                        rate = await steps_per_second(pair[at], kind, method, options.durability)
                        rates[name].append(rate)
                medians = (f"{statistics.median(rates[name]):,.0f}" for name in found)
                print(f"| {kind} | `{method}` |", " | ".join(medians), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--redis", metavar="URL")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--graphs", nargs="+", choices=GRAPHS, default=GRAPHS)
    parser.add_argument("--durability", choices=("async", "sync"), default="async")
    asyncio.run(main(parser.parse_args()))
