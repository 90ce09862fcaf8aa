# ruff: noqa: E402
import operator
from typing import Annotated, TypedDict

import pytest

from tests.integrations.needs import needs

needs("langgraph.graph")

from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

from blackboard import Agent
from blackboard.integrations.langgraph import BlackboardSaver
from tests.waits import eventually, listed

THREAD = {"configurable": {"thread_id": "order-7"}}


class State(TypedDict, total=False):
    log: Annotated[list, operator.add]


@pytest.fixture
def saver(agent_options):
    with BlackboardSaver(**agent_options, name="clerk") as saver:
        yield saver


def refunds(saver, calls):
    def draft(state):
        calls.append("draft")
        return {"log": ["drafted"]}

    def review(state):
        calls.append("review")
        return {"log": [interrupt({"refund": 40})]}

    builder = StateGraph(State).add_sequence([draft, review]).add_edge(START, "draft")
    return builder.compile(checkpointer=saver)


def clerk(agent_options, handler):
    agent = Agent("clerk", **agent_options)
    agent.on("observation.added", attribute="order")(handler)
    return agent


async def suspended_on(board, count):
    async def pending():
        found = await listed(board.approvals())
        return len(found) == count and await listed(board.tasks("waiting")) and found

    return await eventually(pending)


async def finished(board):
    (task,) = await eventually(lambda: listed(board.tasks("done")))
    assert task.attempt == 1


@pytest.mark.parametrize("style", ["async", "plain", "blocking"])
async def test_an_interrupt_is_an_approval_that_resumes_the_graph_in_a_new_worker(
    board, agent_options, saver, style
):
    calls, results = [], []
    graph = refunds(saver, calls)

    def plain(task):
        results.append(graph.invoke({"log": ["input"]}, THREAD))

    async def handle(task):
        if style == "blocking":
            return plain(task)
        return results.append(await graph.ainvoke({"log": ["input"]}, THREAD))

    handler = plain if style == "plain" else handle
    async with clerk(agent_options, handler).running():
        await board.observe("7", "order", 1)
        (approval,) = await suspended_on(board, 1)
    assert approval.details == {"refund": 40}
    await board.decide(approval.run, approval.name, approved=True)
    async with clerk(agent_options, handler).running():
        await finished(board)
    assert results[-1] == {"log": ["input", "drafted", True]}
    assert calls == ["draft", *["review"] * (3 if style == "blocking" else 2)]


async def test_parallel_nested_and_repeated_interrupts_each_get_their_own_decision(
    board, agent_options, saver
):
    def legal(state):
        return {"log": [f"legal {interrupt('first')} {interrupt('second')}"]}

    def finance(state):
        return {"log": [f"finance {interrupt('money')}"]}

    inner = StateGraph(State).add_node(legal).add_edge(START, "legal").compile()
    builder = StateGraph(State).add_node("inner", inner).add_node(finance)
    graph = builder.add_edge(START, "inner").add_edge(START, "finance").compile(checkpointer=saver)

    async def handle(task):
        await graph.ainvoke({"log": []}, THREAD)

    async with clerk(agent_options, handle).running():
        await board.observe("7", "order", 1)
        asked = {each.details: each for each in await suspended_on(board, 2)}
        await board.decide(asked["first"].run, asked["first"].name, value="edited", approved=True)
        await board.decide(asked["money"].run, asked["money"].name, approved=False)
        (second,) = await suspended_on(board, 1)
        assert second.details == "second"
        await board.decide(second.run, second.name, approved=True)
        await finished(board)
    log = (await graph.aget_state(THREAD)).values["log"]
    assert sorted(log) == ["finance False", "legal edited True"]


@pytest.mark.parametrize("approvals", [True, False])
async def test_nobody_is_asked_if_the_program_resumes_the_graph_itself(
    board, agent_options, approvals
):
    with BlackboardSaver(**agent_options, name="clerk", approvals=approvals) as saver:
        graph = refunds(saver, [])

        async def handle(task):
            await graph.ainvoke({"log": []}, THREAD)
            if approvals:
                await graph.ainvoke(Command(resume="mine"), THREAD)

        async with clerk(agent_options, handle).running():
            await board.observe("7", "order", 1)
            await finished(board)
    assert await listed(board.approvals(state=None)) == []
