"""Waiting for a condition, never for a guessed time."""

import inspect

import anyio


async def eventually(check, timeout=60):
    """Calls `check`, sync or async, until it returns a true value, and returns that."""
    with anyio.fail_after(timeout):
        while True:
            found = check()
            if inspect.isawaitable(found):
                found = await found
            if found:
                return found
            await anyio.sleep(0.02)


async def listed(items):
    return [item async for item in items]


async def take(events, count, timeout=60):
    """The next `count` items of a subscription."""
    with anyio.fail_after(timeout):
        return [await anext(events) for _ in range(count)]
