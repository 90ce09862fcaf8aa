import asyncio
import gc
import weakref
from functools import partial

import anyio
import pytest

from blackboard.model.scopes import background
from blackboard.server.task_pool import TaskPool


async def record_task(tasks, release):
    tasks.append(asyncio.current_task())
    await release.wait()


async def burst(pool, count):
    """The tasks on which so many jobs ran at once."""
    tasks, release = [], anyio.Event()
    for _ in range(count):
        pool.start(partial(record_task, tasks, release))
    await anyio.wait_all_tasks_blocked()
    release.set()
    await anyio.wait_all_tasks_blocked()
    return set(tasks)


async def test_no_job_waits_for_another_and_a_few_tasks_stay_for_the_next():
    async with background() as group:
        pool = TaskPool(group)
        first = await burst(pool, 50)
        kept = {task for task in first if not task.done()}
        assert len(first) == 50 and 0 < len(kept) < 10
        second = await burst(pool, 50)
        assert len(second) == 50 and kept < second
    assert all(task.done() for task in second)


async def test_jobs_begin_in_order_on_old_tasks_and_new():
    started = []

    async def job(number):
        started.append(number)

    async with background() as group:
        await burst(pool := TaskPool(group), 3)
        for number in range(6):
            pool.start(partial(job, number))
        await anyio.wait_all_tasks_blocked()
    assert started == list(range(6))


async def test_a_job_given_just_before_the_end_still_cleans_up():
    cleaned = []

    async def job():
        try:
            await anyio.sleep_forever()
        finally:
            cleaned.append(True)

    async with background() as group:
        await burst(pool := TaskPool(group), 1)
        pool.start(job)
        pool.start(job)
    assert cleaned == [True, True]


async def test_an_idle_task_keeps_nothing_of_its_job():
    async with background() as group:
        pool = TaskPool(group)
        for _ in range(2):
            job = partial(anyio.sleep, 0)
            alive = weakref.ref(job)
            pool.start(job)
            del job
            await anyio.wait_all_tasks_blocked()
            gc.collect()
            assert alive() is None


async def test_a_jobs_error_reaches_the_owner_of_the_group():
    async def job():
        raise LookupError

    with pytest.raises(LookupError):
        async with background() as group:
            TaskPool(group).start(job)
            await anyio.sleep_forever()
