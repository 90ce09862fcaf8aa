# ruff: noqa: E402
import asyncio
import gc
import json
import operator
import os
import random
import subprocess
import sys
import threading
from pathlib import Path
from typing import Annotated, TypedDict

import pytest

from tests.integrations.needs import needs

needs("langgraph.checkpoint.conformance")

from langgraph.channels import DeltaChannel
from langgraph.checkpoint.conformance import checkpointer_test, validate
from langgraph.checkpoint.conformance.test_utils import generate_checkpoint, generate_config
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, Send, interrupt

from blackboard import Blobs, Forbidden, InvalidInput, LimitExceeded, Unavailable
from blackboard.integrations.langgraph import BlackboardSaver
from tests.waits import eventually, listed

MIB = 1024 * 1024


@pytest.fixture
def saver(agent_options):
    with BlackboardSaver(**agent_options, name="graph") as saver:
        yield saver


def thread(id):
    return {"configurable": {"thread_id": id}}


class State(TypedDict, total=False):
    log: Annotated[list, operator.add]
    document: bytes


def chain(saver, *nodes, state=State):
    named = [(f"n{at}", node) for at, node in enumerate(nodes)]
    return StateGraph(state).add_sequence(named).add_edge(START, "n0").compile(checkpointer=saver)


def append(word):
    return lambda state: {"log": [word]}


async def test_it_passes_all_of_the_conformance_suite(saver):
    @checkpointer_test(name="BlackboardSaver")
    async def factory():
        yield saver

    results = (await validate(factory)).results
    assert [failure for result in results.values() for failure in result.failures] == []
    assert all(result.detected and result.passed for result in results.values())
    assert sum(result.tests_passed for result in results.values()) >= 81


async def test_an_interrupt_survives_sigkill_of_the_graph_and_the_server(start_daemon):
    daemon = start_daemon()
    command = [sys.executable, Path(__file__).with_name("graph_process.py"), "mail"]
    with subprocess.Popen(command, env=daemon.env, stdout=subprocess.PIPE, text=True) as first:
        lines = [first.stdout.readline() for _ in range(2)]
        first.kill()
    assert lines == ["drafting\n", "send it?\n"]
    daemon.kill()
    daemon.kill_redis()
    daemon.start()
    resumed = subprocess.check_output([*command, "yes"], env=daemon.env, text=True)
    assert json.loads(resumed) == {"log": ["drafted", "yes"]}


async def test_subgraphs_forks_and_history_match_langgraphs_own_saver(saver):
    async def scenario(saver):
        inner = chain(None, append("inner"), lambda state: {"log": [interrupt("?")]})
        graph, config = chain(saver, append("a"), inner, append("z")), thread("t 1%20")
        await graph.ainvoke({"log": []}, config)
        graph.invoke(Command(resume="yes"), config)
        early = list(graph.get_state_history(config))[2]
        fork = await graph.aupdate_state(early.config, {"log": ["fork"]})
        await graph.ainvoke(None, fork)
        return (
            [(s.values, s.next) async for s in graph.aget_state_history(config)],
            sorted((t.metadata["step"], len(t.pending_writes)) for t in saver.list(config)),
        )

    assert await scenario(saver) == await scenario(InMemorySaver())


async def test_a_large_state_is_sent_in_parts_and_stored_once(saver, board):
    document = random.Random(1).randbytes(31 * MIB)
    graph = chain(saver, lambda state: {"document": document}, *map(append, "abcd"))
    graph.invoke({"log": []}, thread("big"))
    assert graph.get_state(thread("big")).values["document"] == document
    # Once as the node's write, once as the channel's value.
    assert (await board.summary()).bytes < 63 * MIB
    saver.delete_thread("big")
    assert (await board.summary()).bytes == 0


async def test_a_state_past_the_limit_is_refused_and_nothing_is_written(saver, board):
    checkpoint = generate_checkpoint(
        channel_values={"x": bytes(33 * MIB)}, channel_versions={"x": 1}
    )
    with pytest.raises(LimitExceeded, match="graph_checkpoint_bytes"):
        saver.put(generate_config("t"), checkpoint, {}, {"x": 1})
    assert (await board.summary()).bytes == 0


async def test_a_task_may_make_thousands_of_writes(saver):
    config = saver.put(generate_config("t"), generate_checkpoint(), {}, {})
    writes = [("tasks", Send("node", number)) for number in range(3000)]
    saver.put_writes(config, writes, "task")
    assert saver.get_tuple(config).pending_writes == [("task", *write) for write in writes]


async def test_threads_with_similar_names_are_separate(saver):
    names = ["a", "a b", "a%20b", "a ", "a*", "a:b", "é\0", "", 7]
    graph = chain(saver, append("x"))
    for name in names:
        graph.invoke({"log": [name]}, thread(name))
    saver.delete_thread("a")
    found = [graph.get_state(thread(name)).values.get("log") for name in names]
    assert found == [None, *([name, "x"] for name in names[1:])]


async def test_pruning_keeps_what_the_latest_needs_and_frees_the_rest(saver, board):
    graph = chain(saver, lambda state: {"document": b"kept"}, *map(append, "abcdef"))
    expected = graph.invoke({"log": []}, thread("t"), durability="sync")
    saver.prune(["t"])
    assert graph.get_state(thread("t")).values == expected
    assert len(await listed(Blobs(board, "private/graph/langgraph").keys())) == 3
    with pytest.raises(InvalidInput, match="keep_latest"):
        saver.prune(["t"], strategy="oldest")


@pytest.mark.parametrize("frequency", [4, 1000])
async def test_a_delta_channel_survives_pruning_and_copying(saver, frequency):
    def extend(log, writes):
        return [*log, *(word for write in writes for word in write)]

    class Deltas(TypedDict):
        log: Annotated[list, DeltaChannel(extend, snapshot_frequency=frequency)]

    graph = chain(saver, *map(append, "abcde"), state=Deltas)
    graph.invoke({"log": ["0"]}, thread("t"))
    await graph.ainvoke({"log": ["1"]}, thread("t"))
    saver.prune(["t"])
    saver.copy_thread("t", "copy")
    saver.delete_thread("t")
    assert "".join(graph.invoke({"log": ["2"]}, thread("copy"))["log"]) == "0abcde1abcde2abcde"


async def test_a_checkpoint_is_complete_even_if_its_parent_was_deleted(saver):
    state = {"channel_values": {"x": [1]}, "channel_versions": {"x": 1}}
    parent = saver.put(generate_config("t"), generate_checkpoint(**state), {}, {"x": 1})
    saver.delete_thread("t")
    child = saver.put(parent, generate_checkpoint(**state), {}, {})
    assert saver.get(child)["channel_values"] == {"x": [1]}


async def test_deleting_runs_and_threads_leaves_nothing(saver, board):
    graph = chain(saver, append("x"))
    for name in "ab":
        graph.invoke({"log": []}, {**thread(name), "metadata": {"run_id": f"run-{name}"}})
    saver.copy_thread("a", "copy")
    saver.delete_for_runs(["run-a"])
    assert {t.config["configurable"]["thread_id"] for t in saver.list(None)} == {"b"}
    saver.delete_thread("b")
    assert (await board.summary()).bytes == 0


async def test_threads_are_private_unless_a_namespace_is_granted(saver, agent_options):
    chain(saver, append("x")).invoke({"log": []}, thread("t"))
    with BlackboardSaver(**agent_options, name="other") as other:
        assert other.get_tuple(thread("t")) is None
    theirs = BlackboardSaver(**agent_options, name="other", namespace="private/graph/langgraph")
    with theirs, pytest.raises(Forbidden):
        theirs.get_tuple(thread("t"))


async def test_it_connects_on_first_use_and_tries_again(start_daemon, monkeypatch, tmp_path):
    monkeypatch.setenv("BLACKBOARD_DATA", str(tmp_path / "data"))
    with BlackboardSaver() as saver:
        with pytest.raises(Unavailable, match="blackboard serve"):
            saver.get_tuple(thread("t"))
        (tmp_path / "data").symlink_to(start_daemon().folder)
        assert await saver.aget_tuple(thread("t")) is None


async def test_a_saver_that_is_dropped_closes_its_connection(agent_options):
    before = set(threading.enumerate())
    saver = BlackboardSaver(**agent_options)
    saver.get_tuple(thread("t"))
    (own,) = (t for t in set(threading.enumerate()) - before if t.name.startswith("blackboard"))
    del saver
    await eventually(lambda: (gc.collect(), not own.is_alive())[1])


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
async def test_a_forked_worker_gets_a_connection_of_its_own(saver):
    saver.get_tuple(thread("t"))
    if (child := os.fork()) == 0:
        try:
            saver.put(generate_config("t"), generate_checkpoint(checkpoint_id="child"), {}, {})
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    assert saver.get(thread("t"))["id"] == "child"


async def test_a_bad_write_does_not_fail_the_rest_of_its_batch(saver, monkeypatch):
    monkeypatch.setattr("blackboard.integrations.langgraph.write_batcher.FLUSH_DELAY", 3600)
    config = saver.put(generate_config("t"), generate_checkpoint(), {}, {})
    good, bad, checkpoint = await asyncio.gather(
        saver.aput_writes(config, [("log", "kept")], "good"),
        saver.aput_writes(config, [("log", "refused")], "x" * 3000),
        saver.aput(config, generate_checkpoint(), {}, {}),
        return_exceptions=True,
    )
    assert (good, type(bad)) == (None, LimitExceeded)
    assert saver.get_tuple(config).pending_writes == [("good", "log", "kept")]
    assert saver.get_tuple(checkpoint).parent_config == config
