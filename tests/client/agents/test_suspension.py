"""A task is suspended when all its branches wait, and a wait never looks ended before it is."""

import asyncio
import concurrent.futures
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager, suppress
from datetime import timedelta

import anyio
import anyio.from_thread
import pytest

from blackboard import Agent
from tests.waits import eventually, listed

LOOPS = {
    "asyncio": ("asyncio", {}),
    "uvloop": ("asyncio", {"use_uvloop": True}),
    "trio": ("trio", {}),
}


@asynccontextmanager
async def running_on(loop, worker):
    with ExitStack() as stack:
        portal = stack.enter_context(anyio.from_thread.start_blocking_portal(*LOOPS[loop]))
        stack.enter_context(portal.wrap_async_context_manager(worker.running()))
        yield


async def asked(board, *names):
    async def are_asked():
        return {approval.name for approval in await listed(board.approvals())} == set(names)

    await eventually(are_asked, 20)


async def task_in(board, state):
    (task,) = await eventually(lambda: listed(board.tasks(state)), 20)
    return task


async def approve(board, name):
    await board.decide("job", name, approved=True)


async def another_task_is_suspended(board):
    """By then, the runtime has also looked at the task under test."""
    await board.observe("other", "other", 1)
    assert (await task_in(board, "waiting")).handler == "other"


@pytest.fixture
def worker(agent):
    made = agent(attempts=1, concurrency=2)

    @made.on("observation.added", attribute="other")
    async def other(task):
        await task.run.wait("never")

    made.handler = made.on("observation.added", attribute="v", run="job")
    return made


async def gather(*calls):
    await asyncio.gather(*(call() for call in calls))


async def gather_errors(*calls):
    await asyncio.gather(*(call() for call in calls), return_exceptions=True)


async def task_group(*calls):
    async with asyncio.TaskGroup() as tasks:
        for call in calls:
            tasks.create_task(call())


async def anyio_group(*calls):
    async with anyio.create_task_group() as tasks:
        for call in calls:
            tasks.start_soon(call)


async def wait_for_all(*calls):
    await asyncio.wait([asyncio.create_task(call()) for call in calls])


async def wait_for_each(*calls):
    pending = [asyncio.create_task(call()) for call in calls]
    while pending:
        _, pending = await asyncio.wait(pending, return_when=asyncio.FIRST_COMPLETED)


async def await_in_turn(*calls):
    for started in [asyncio.create_task(call()) for call in calls]:
        await started


async def inside_a_generator(*calls):
    async def results():
        yield await task_group(*calls)

    await listed(results())


JOINS = [gather, gather_errors, task_group, wait_for_all, wait_for_each, await_in_turn]


@pytest.mark.parametrize(
    ("loop", "join"),
    [("asyncio", join) for join in [*JOINS, inside_a_generator]]
    + [(loop, anyio_group) for loop in LOOPS],
)
async def test_a_task_is_suspended_only_when_all_its_branches_wait(board, worker, loop, join):
    log, has_answer = [], threading.Event()

    async def price():
        log.append("price")
        await eventually(has_answer.is_set)

    @worker.handler
    async def order(task):
        async def price_then_ask():
            await task.run.step("price", price)
            await task.run.approval("b")

        await join(lambda: task.run.approval("a"), price_then_ask)
        log.append("shipped")

    async with running_on(loop, worker):
        await board.observe("s", "v", 1)
        await asked(board, "a")
        has_answer.set()
        await task_in(board, "waiting")
        await asked(board, "a", "b")
        await approve(board, "b")
        await board.settle()
        assert log == ["price"]
        await approve(board, "a")
        assert (await task_in(board, "done")).attempt == 1
    assert log == ["price", "shipped"]


@pytest.mark.parametrize("loop", LOOPS)
async def test_plain_work_beside_a_wait_is_not_cut_short(board, worker, loop):
    log, has_answer = [], threading.Event()

    async def fetch():
        await anyio.to_thread.run_sync(has_answer.wait, 30, abandon_on_cancel=True)
        log.append("fetched")

    @worker.handler
    async def order(task):
        await anyio_group(lambda: task.run.approval("a"), fetch)

    async with running_on(loop, worker):
        await board.observe("s", "v", 1)
        await asked(board, "a")
        await another_task_is_suspended(board)
        has_answer.set()
        await board.settle()
    assert log == ["fetched"]


async def test_a_branch_that_nothing_awaits_yet_keeps_the_task_running(board, worker):
    has_answer = asyncio.Event()

    @worker.handler
    async def order(task):
        async def fetch_then_ask():
            await has_answer.wait()
            await task.run.approval("b")

        started = asyncio.create_task(fetch_then_ask())
        await task.run.approval("a")
        await started

    async with worker.running():
        await board.observe("s", "v", 1)
        await asked(board, "a")
        await another_task_is_suspended(board)
        has_answer.set()
        await board.settle()
        await asked(board, "a", "b")


async def by_wait_for(call):
    await asyncio.wait_for(call, 0.3)


async def by_timeout(call):
    async with asyncio.timeout(0.3):
        await call


async def by_wait(call):
    if not (await asyncio.wait([asyncio.create_task(call)], timeout=0.3))[0]:
        raise TimeoutError


async def by_cancel_scope(call):
    with anyio.fail_after(0.3):
        await call


@pytest.mark.parametrize(
    ("loop", "limited"),
    [
        ("asyncio", by_wait_for),
        ("asyncio", by_wait),
        ("uvloop", by_timeout),
        ("trio", by_cancel_scope),
    ],
)
async def test_a_time_out_around_a_wait_fires(board, worker, loop, limited):
    log = []

    @worker.handler
    async def order(task):
        try:
            await limited(task.run.approval("a"))
        except TimeoutError:
            log.append("timed out")

    async with running_on(loop, worker):
        await board.observe("s", "v", 1)
        await task_in(board, "done")
    assert log == ["timed out"]


async def test_a_task_wakes_at_its_earliest_timer(blackboard_sandbox, worker):
    reminders = []

    @worker.handler
    async def order(task):
        async def remind(days):
            await task.run.sleep(f"{days} days", timedelta(days=days))
            await task.run.step(f"remind {days}", reminders.append, days)

        await asyncio.gather(task.run.approval("a"), remind(3), remind(1))

    async with blackboard_sandbox(worker) as box:
        await box.board.observe("s", "v", 1)
        for expected in ([], [1], [1], [1, 3]):
            await box.settle()
            assert reminders == expected
            await box.advance(timedelta(days=1, seconds=1))
        await approve(box.board, "a")
        await task_in(box.board, "done")


@pytest.mark.parametrize("rival", ["sleep", "time-out"])
async def test_a_wait_that_lost_a_race_does_not_win_the_replay(board, worker, rival):
    log = []

    @worker.handler
    async def order(task):
        approval = asyncio.create_task(task.run.approval("a"))
        limit = task.run.sleep("limit", 0.1) if rival == "sleep" else asyncio.sleep(0.1)
        racers = [approval, asyncio.create_task(limit)]
        await asyncio.wait(racers, return_when=asyncio.FIRST_COMPLETED)
        outcome = "refunded" if approval.cancel() else "shipped"
        await task.run.action(outcome, lambda key: log.append(outcome))
        await task.run.approval("close")

    async with worker.running():
        await board.observe("s", "v", 1)
        await task_in(board, "waiting")
        for name in ("a", "close"):
            await approve(board, name)
            await board.settle()
        await task_in(board, "done")
    assert log == ["refunded"]


@pytest.mark.parametrize("rival", ["sleep", "time-out"])
async def test_a_wait_that_lost_a_race_does_not_win_after_a_crash(blackboard_sandbox, rival):
    shop, log = Agent("shop", board="races"), []

    @shop.on("observation.added", run="job")
    async def order(task):
        is_first = not log
        approval = asyncio.create_task(task.run.approval("a"))
        limit = task.run.sleep("limit", 0.1) if rival == "sleep" else asyncio.sleep(0.1)
        if is_first:
            await asked(box.board, "a")
        await asyncio.wait([approval, asyncio.create_task(limit)], return_when="FIRST_COMPLETED")
        outcome = "refunded" if approval.cancel() else "shipped"
        await task.run.action(outcome, lambda key: log.append(outcome))
        if is_first:
            await approve(box.board, "a")
            await box.crash()
            await asyncio.sleep(60)

    async with blackboard_sandbox(shop) as box:
        await box.board.observe("s", "v", 1)
        await task_in(box.board, "done")
    assert log == ["refunded"]


async def test_a_wait_that_ends_in_place_does_not_lose_the_wake_up_of_another(board, worker):
    @worker.handler
    async def order(task):
        await asyncio.gather(task.run.approval("a"), task.run.sleep("nap", 0.2))

    async with worker.running():
        await board.observe("s", "v", 1)
        await task_in(board, "waiting")
        assert (await board.run_summary("job")).waiting_for == 'approval "a"'
        await approve(board, "a")
        await task_in(board, "done")


@pytest.mark.parametrize("is_plain", [False, True])
async def test_nothing_starts_after_a_wait_whose_cancellation_was_caught(board, worker, is_plain):
    log = []

    def calls(task):
        return [
            lambda: task.run.approval("a"),
            lambda: task.run.step("pack", log.append, "packed"),
            lambda: task.run.action("ship", lambda key: log.append("shipped")),
            lambda: task.board.observe("s", "shipped", True),
        ]

    def plain(task):
        for call in calls(task):
            with suppress(BaseException):
                call()

    async def order(task):
        for call in calls(task):
            with suppress(BaseException):
                await call()

    worker.handler(plain if is_plain else order)
    async with worker.running():
        await board.observe("s", "v", 1)
        await task_in(board, "waiting")
        assert (log, await listed(board.observations(attribute="shipped"))) == ([], [])
        assert (await board.run_summary("job")).state == "waiting"
        await approve(board, "a")
        await task_in(board, "done")
    assert log == ["packed", "shipped"]


async def test_a_suspended_handler_cleans_up_and_keeps_its_effects_for_later(board, worker):
    log = []

    @worker.handler
    async def order(task):
        try:
            await task.run.approval("a")
        finally:
            await asyncio.sleep(0.01)
            log.append("closed")
            await task.run.action("unlock", lambda key: log.append("unlocked"))

    async with worker.running():
        await board.observe("s", "v", 1)
        await task_in(board, "waiting")
        await approve(board, "a")
        await task_in(board, "done")
    assert log == ["closed", "closed", "unlocked"]


@pytest.mark.parametrize("is_plain", [False, True])
async def test_stopping_an_agent_does_not_end_a_wait_in_place(board, agent, is_plain):
    worker, log = agent(grace=0), []

    def plain(task):
        with ThreadPoolExecutor() as pool:
            concurrent.futures.wait([pool.submit(task.run.approval, "a")])
        task.run.step("ship", log.append, "shipped")

    async def order(task):
        with suppress(BaseException):
            await asyncio.wait_for(task.run.approval("a"), 60)
        await task.run.step("ship", log.append, "shipped")

    worker.on("observation.added")(plain if is_plain else order)
    async with worker.running():
        await board.observe("s", "v", 1)
        await asked(board, "a")
    assert (log, (await task_in(board, "ready")).error) == ([], None)


async def test_a_task_is_suspended_when_all_the_threads_of_its_pool_wait(board, worker):
    log, has_answer = [], threading.Event()

    @worker.handler
    def order(task):
        def fetch_then_ask():
            has_answer.wait(30)
            task.run.approval("b")

        with ThreadPoolExecutor() as pool:
            for future in [pool.submit(task.run.approval, "a"), pool.submit(fetch_then_ask)]:
                future.result()
        log.append("shipped")

    async with worker.running():
        await board.observe("s", "v", 1)
        await asked(board, "a")
        await another_task_is_suspended(board)
        has_answer.set()
        await board.settle()
        await asked(board, "a", "b")
        await approve(board, "a")
        await board.settle()
        assert log == []
        await approve(board, "b")
        await task_in(board, "done")
    assert log == ["shipped"]


async def test_threads_that_would_look_ended_wait_in_place(board, worker):
    log = []

    @worker.handler
    def order(task):
        with ThreadPoolExecutor() as pool:
            concurrent.futures.wait([pool.submit(task.run.approval, name) for name in "ab"])
        log.append("shipped")

    async with worker.running():
        await board.observe("s", "v", 1)
        await asked(board, "a", "b")
        await another_task_is_suspended(board)
        assert log == []
        for name in "ab":
            await approve(board, name)
        await task_in(board, "done")
    assert log == ["shipped"]


async def test_a_wait_inside_a_plain_step_suspends_despite_an_unrelated_thread(board, worker):
    over = threading.Event()

    @worker.handler
    def order(task):
        threading.Thread(target=over.wait, args=(30,)).start()
        task.run.step("review", lambda run: run.approval("a").approved, task.run)

    async with worker.running():
        await board.observe("s", "v", 1)
        await task_in(board, "waiting")
        await approve(board, "a")
        await task_in(board, "done")
    over.set()


@pytest.mark.parametrize("is_plain", [False, True])
async def test_parallel_nodes_of_a_graph_each_get_their_approval(board, worker, is_plain):
    graphs = pytest.importorskip("langgraph.graph")
    log = []

    def graph(node_for):
        builder = graphs.StateGraph(dict).add_node("ship", lambda state: log.append("shipped"))
        for name in "ab":
            builder.add_node(name, node_for(name)).add_edge(graphs.START, name)
        return builder.add_edge(["a", "b"], "ship").compile()

    def plain(task):
        graph(lambda name: lambda state: task.run.approval(name) and None).invoke({})

    async def order(task):
        def node_for(name):
            async def node(state):
                await task.run.approval(name)

            return node

        await graph(node_for).ainvoke({})

    worker.handler(plain if is_plain else order)
    async with worker.running():
        await board.observe("s", "v", 1)
        await asked(board, "a", "b")
        await approve(board, "a")
        if not is_plain:
            await board.settle()
        assert log == []
        await approve(board, "b")
        await task_in(board, "done")
    assert log == ["shipped"]
