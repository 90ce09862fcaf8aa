"""What tasks cost, and the limits on it."""

import math
from decimal import Decimal

import anyio
import pytest

from blackboard import Agent, InvalidInput, NotFound, SetupError
from blackboard.model.operations.spending import Spend
from blackboard.model.settings import Settings
from tests.metrics import scrape
from tests.topics import events_of
from tests.waits import eventually, listed


def spender(options, usd, name="worker", **more):
    agent = Agent(name, **options, **more)

    @agent.on("observation.added", attribute="job")
    async def work(task):
        await task.spend(usd=usd, tokens=10)

    return agent


async def add_jobs(board, count):
    await board.observe_many(
        [{"subject": f"s{index}", "attribute": "job", "value": 1} for index in range(count)]
    )


async def totals(board, by="agent"):
    return [(each.name, each.usd, each.tokens, each.tasks) async for each in board.spending(by)]


async def is_held(board):
    return await listed(board.breakers()) and not await listed(board.tasks(state="running"))


async def test_costs_are_totalled_and_a_failed_attempt_counts(board, agent_options):
    flaky = Agent("flaky", backoff=0.01, **agent_options)

    @flaky.on("observation.added", attribute="job", run=lambda event: event.subject)
    def work(task):
        task.run.step(f"call {task.id} {task.attempt}", lambda: task.spend(usd=Decimal("0.1")))
        assert task.attempt > 1

    async with spender(agent_options, 0.1).running(), flaky.running():
        await add_jobs(board, 3)
        await board.settle()
    assert await totals(board) == [("flaky", 0.6, 0, 3), ("worker", 0.3, 30, 3)]
    assert await totals(board, "attribute") == [("job", 0.9, 30, 6)]
    assert sorted(await totals(board, "run")) == [(f"s{n}", 0.2, 0, 1) for n in range(3)]
    tasks = await listed(board.tasks(agent="flaky"))
    assert await totals(board, "chain") == sorted((task.chain, 0.3, 10, 2) for task in tasks)
    assert [task.usd for task in tasks] == [0.2] * 3


async def test_an_attribute_with_a_private_or_forgotten_name_is_not_listed(board, agent_options):
    agent = Agent("worker", **agent_options)

    @agent.on("observation.added", own_writes=True)
    async def work(task):
        await task.spend(usd=1)

    async with agent.running() as own:
        await own.observe("s", "diagnosis", 1, namespace="private/worker")
        await own.observe("s", "salary of ann@example.com", 1)
        await board.settle()
    assert [name for name, *_ in await totals(board, "attribute")] == ["salary of ann@example.com"]
    await board.forget(subject="ann@example.com", wait=False)
    assert await totals(board, "attribute") == []
    assert await totals(board) == [("worker", 2, 0, 2)]


async def test_nobody_is_charged_for_anothers_task(board, team, agent_options):
    async with spender(agent_options, 1).running():
        await add_jobs(board, 1)
        await board.settle()
    with pytest.raises(NotFound, match="your own tasks"):
        await team["a"]._call(Spend.of(task="task-1", usd=5))


async def test_tasks_wait_at_the_limit_until_it_is_raised(server, board, agent_options):
    async with spender(agent_options, 0.1, max_spend=1).running():
        await add_jobs(board, 15)
        await eventually(lambda: is_held(board))
    (breaker,) = await listed(board.breakers())
    assert (breaker.kind, breaker.agent, breaker.tasks, breaker.until) == (
        "spend",
        "worker",
        5,
        None,
    )
    assert "spent $1.00, and may spend $1.00 in all" in breaker.why
    assert scrape(server)["board_open_breakers", board.name] == 1
    async with spender(agent_options, 0.1, max_spend="$2/day").running():
        changes = await events_of(board, "breaker.*")
    assert [(e.type, e.kind) for e in changes] == [
        ("breaker.opened", "spend"),
        ("breaker.closed", "spend"),
    ]
    assert await totals(board) == [("worker", 1.5, 150, 15)]


async def test_the_breaker_closes_when_its_period_ends(board, agent_options):
    async with spender(agent_options, 1, max_spend="1/second").running():
        await add_jobs(board, 2)
        opened, closed, *_ = await events_of(board, "breaker.*")
    assert (closed.time - opened.time).total_seconds() >= 0.99
    assert await totals(board) == [("worker", 2, 20, 2)]


async def test_a_limit_is_overshot_only_by_the_running_tasks_across_a_kill(start_daemon):
    daemon = start_daemon()
    agent = Agent("worker", url=daemon.url, token=daemon.token, concurrency=4, max_spend="10/day")
    paid, killed = [], anyio.Event()

    @agent.on("observation.added")
    async def work(task):
        paid.append(task.id)
        if len(paid) > 4:
            await killed.wait()
        await task.spend(usd=1)

    async with daemon.connect("default") as board, agent.running():
        await add_jobs(board, 40)
        await eventually(lambda: len(paid) == 8)
        daemon.kill()
        killed.set()
        await anyio.to_thread.run_sync(daemon.start)
        await eventually(lambda: is_held(board))
        assert 10 <= len(paid) < 10 + 4
        assert [each.usd async for each in board.spending()] == [len(paid)]


async def test_a_chain_is_parked_at_its_limit_with_the_tasks_already_queued(start_daemon):
    daemon = start_daemon(config="[dispatch]\nmax_spend = 3")
    options = {"url": daemon.url, "token": daemon.token}
    planner = Agent("planner", **options)

    @planner.on("observation.added", attribute="plan")
    async def plan(task):
        await add_jobs(task.board, 5)

    async with daemon.connect("default") as board, planner.running(), spender(options, 1).running():
        await board.observe("release", "plan", 1)
        await board.observe("another chain", "job", 1)
        await board.settle()
        parked = await listed(board.tasks(state="parked"))
        assert [task.breaker for task in parked] == ["spend"] * 2
        assert [(b.kind, b.chain, b.tasks) async for b in board.breakers()] == [
            ("spend", parked[0].chain, 2)
        ]
        assert [usd for _, usd, *_ in await totals(board, "chain")] == [3, 1]
        await board.retry_task(parked[0].id)
        await board.settle()
        assert (await board.task(parked[0].id)).state == "done"


@pytest.mark.parametrize("amount", [-1, math.inf, math.nan, "ten", True, 1e300])
async def test_a_bad_amount_is_refused_by_name(board, amount):
    with pytest.raises(InvalidInput, match=r"^usd "):
        Spend.of(task="task-1", usd=amount)
    with pytest.raises(InvalidInput, match=r"^cost "):
        Agent("a").answers("cause", cost=amount)
    with pytest.raises(InvalidInput, match=r"^max_spend "):
        Agent("a", max_spend=amount)
    with pytest.raises(InvalidInput, match=r"^max_spend "):
        await board.ask("checkout", "cause", max_spend=amount)
    with pytest.raises(SetupError, match="max_spend "):
        Settings.parse({"dispatch": {"max_spend": amount}})


@pytest.mark.parametrize(
    ("limit", "cause"),
    [
        ("20/dya", 'unknown period "dya"'),
        ("20/", "unknown period"),
        ("-5/day", "above 0"),
        ("inf/day", 'such as "20/day"'),
        ("1,5/day", 'such as "20/day"'),
        ("€20/day", "must be dollars"),
    ],
)
def test_a_misspelt_limit_is_refused_with_the_cause(limit, cause):
    with pytest.raises(InvalidInput, match=cause):
        Agent("a", max_spend=limit)
