"""The faults. Each returns once it has taken effect and what it broke has been restored."""

import os
import random
import signal
import time
from collections.abc import Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import NamedTuple

import anyio
from anyio.to_thread import run_sync

from namespaces.redis.keys import board_prefix
from tests.disks import file_size_limit
from tests.faults.history import PROGRESS
from tests.faults.load import LogReader, Writers
from tests.faults.operations import Operator
from tests.faults.stack import BOARD, TOPOLOGIES, FaultStack
from tests.metrics import scrape
from tests.redis_servers import Cluster, until
from tests.waits import eventually

RECOVERY_TIMEOUT = 150
_ACKNOWLEDGEMENT = b'"result":[{"id":"obs-'
"""Matches the reply to `observe_many`, whose caller never times out."""


class FaultContext(NamedTuple):
    stack: FaultStack
    writers: Writers
    readers: list[LogReader]
    operator: Operator
    rng: random.Random


class Fault(NamedTuple):
    inject: Callable
    parts: list[str]
    """Faults overlap unless they affect the same part."""
    weight: int
    topologies: list[str]


FAULTS = {}


def fault(name, *, parts, weight, on=None):
    def register(inject):
        FAULTS[name] = Fault(inject, parts.split(), weight, [on] if on else list(TOPOLOGIES))
        return inject

    return register


def plan(topology, seed, count=None):
    """Returns every fault that the topology has, in a seeded order, and then more up to `count`."""
    rng = random.Random(seed)
    names = [name for name, each in FAULTS.items() if topology in each.topologies]
    rng.shuffle(names)
    weights = [FAULTS[name].weight for name in names]
    return (names + rng.choices(names, weights, k=count or 0))[: count or len(names)]


def _wait_for(check):
    return eventually(check, RECOVERY_TIMEOUT)


async def _leader(stack):
    def check():
        awake = (c for c in stack.controllers if scrape(c, stack.token)["controller_boards_awake"])
        return next(awake, None)

    return await _wait_for(lambda: run_sync(check))


async def _wait_for_takeover(stack):
    # Commits of the old leader that were already in flight do not count.
    enough = {board: await stack.commits(board) + 3 for board in stack.busy_boards}

    async def check():
        return all([await stack.commits(board) >= count for board, count in enough.items()])

    await _wait_for(check)


@fault("kill a gateway", parts="gateway", weight=1)
async def _(context):
    await context.rng.choice(context.stack.gateways).restart()


@fault("kill the controller", parts="controller", weight=1)
async def _(context):
    leader = await _leader(context.stack)
    await leader.restart()


@fault("freeze the controller past its lease", parts="controller", weight=1)
async def _(context):
    leader = await _leader(context.stack)
    leader.signal(signal.SIGSTOP)
    await _wait_for_takeover(context.stack)
    leader.signal(signal.SIGCONT)


@asynccontextmanager
async def _delayed_commit(stack, marker, cause=anyio.lowlevel.checkpoint):
    """Holds a commit that contains `marker` in the network, for the length of the block."""
    proxies = [controller.redis_proxy for controller in stack.controllers]
    for proxy in proxies:
        proxy.stall_at = board_prefix(BOARD).encode(), marker.encode()
    await cause()
    late = await _wait_for(lambda: next((proxy for proxy in proxies if proxy.stalled), None))
    for proxy in proxies:
        if proxy is not late:
            proxy.resume()
    yield
    late.resume()


@fault("delay a commit past its lease", parts="controller redis", weight=1, on="single")
async def _(context):
    async with _delayed_commit(context.stack, "finding.promoted"):
        await _wait_for_takeover(context.stack)


@fault("forget what a delayed commit holds", parts="controller redis", weight=2, on="single")
async def _(context):
    operator, subject = context.operator, context.operator.new_secret()
    async with _delayed_commit(context.stack, subject, partial(operator.write_about, subject)):
        await operator.forget(subject, wait=False)


@fault("forget", parts="erasure", weight=4)
async def _(context):
    await context.operator.write_about(subject := context.operator.new_secret())
    await anyio.sleep(context.rng.choice([0, 0.01, 0.1]))
    await context.operator.forget(subject, wait=context.rng.random() < 0.25)


@fault("export", parts="export", weight=2)
async def _(context):
    await context.operator.export()


@fault("change a policy", parts="policy", weight=3)
async def _(context):
    await context.operator.change_policy(context.rng)


@fault("kill a worker", parts="worker", weight=1)
async def _(context):
    await context.stack.destination.intercept("begun", lambda pid: os.kill(pid, signal.SIGKILL))


@fault("kill a worker whose action has arrived", parts="worker", weight=1)
async def _(context):
    await context.stack.destination.intercept("send", lambda pid: os.kill(pid, signal.SIGKILL))


async def _freeze_worker(context, point):
    pid, frozen = await context.stack.destination.intercept(
        point, lambda pid: os.kill(pid, signal.SIGSTOP)
    )

    def is_reassigned():
        writes = [e for e in context.readers[0].received.entries if e.attribute == PROGRESS]
        subject = next((write.subject for write in writes if write.value[0] == frozen), None)
        return subject and [w for w in writes if w.subject == subject][-1].value[0] != frozen

    def has_tried_to_write():
        calls = (call for call in context.stack.journal.read() if call.tag == f"{frozen}/resumed")
        return any(call.seq or call.error for call in calls)

    await _wait_for(is_reassigned)
    os.kill(pid, signal.SIGCONT)
    await _wait_for(has_tried_to_write)


@fault("freeze a worker past its lease", parts="worker", weight=1)
async def _(context):
    await _freeze_worker(context, "begun")


@fault("freeze a worker in an action", parts="worker", weight=1)
async def _(context):
    await _freeze_worker(context, "send")


async def _lose_reply(proxies, marker):
    """Returns the proxy that dropped one."""
    before = {proxy: proxy.lost for proxy in proxies}
    for proxy in proxies:
        proxy.lose_reply_with(marker)
    dropped_by = await _wait_for(
        lambda: next((proxy for proxy in proxies if proxy.lost > before[proxy]), None)
    )
    for proxy in proxies:
        proxy.lose_reply_with(None)
    return dropped_by


def _client_proxies(context):
    return [gateway.client_proxy for gateway in context.stack.gateways]


@fault("drop an acknowledgement", parts="client_proxy", weight=3)
async def _(context):
    await _lose_reply(_client_proxies(context), _ACKNOWLEDGEMENT)


@fault("drop a reply to a client", parts="client_proxy", weight=5)
async def _(context):
    marker = context.rng.choice([b'"note":"call-', b'"result":', b'"task-', b'"verdict"'])
    await _lose_reply(_client_proxies(context), marker)


@fault("cut clients off", parts="client_proxy", weight=4)
async def _(context):
    context.rng.choice(_client_proxies(context)).cut()


@fault("drop a reply from Redis", parts="redis", weight=6, on="single")
async def _(context):
    # An integer in an array: what the scripts that write observations, and others, return.
    daemons = context.rng.choice([context.stack.gateways, context.stack.controllers])
    await _lose_reply([daemon.redis_proxy for daemon in daemons], b"\r\n:")


@fault("cut connections to Redis", parts="redis", weight=4)
async def _(context):
    if (proxy := context.rng.choice(context.stack.daemons).redis_proxy) is not None:
        proxy.cut()
    else:
        await run_sync(context.stack.primary, "CLIENT", "KILL", "TYPE", "normal")


@fault("flush scripts", parts="redis", weight=3)
async def _(context):
    await run_sync(context.stack.primary, "SCRIPT", "FLUSH")


@asynccontextmanager
async def _out_of_memory(context):
    primary, before = context.stack.primary, context.writers.rejected
    await run_sync(primary, "CONFIG", "SET", "maxmemory", 1)
    yield
    await _wait_for(lambda: context.writers.rejected >= before + 4)
    await run_sync(primary, "CONFIG", "SET", "maxmemory", 0)


@fault("fill Redis", parts="redis", weight=2)
async def _(context):
    async with _out_of_memory(context):
        pass


@fault("fill Redis before a resend", parts="client_proxy redis", weight=1)
async def _(context):
    proxy = await _lose_reply(_client_proxies(context), _ACKNOWLEDGEMENT)
    proxy.stall()
    async with _out_of_memory(context):
        proxy.resume()


@fault("kill Redis", parts="redis", weight=2, on="single")
async def _(context):
    context.stack.redis.kill()
    await run_sync(context.stack.redis.start)


@fault("fill Redis's disk", parts="redis", weight=1, on="single")
async def _(context):
    # A write of the log is cut short, and Redis exits, as it does when its disk is full.
    redis = context.stack.redis
    with file_size_limit(1, redis.process.pid):
        await _wait_for(lambda: redis.process.poll() is not None)
    await run_sync(redis.start)


@fault("stop reading", parts="reader", weight=2)
async def _(context):
    ahead, reader = context.readers[0], context.rng.choice(context.readers[1:])
    if context.rng.random() < 0.5:
        reader.proxy.stall()
    async with reader.pause_lock:
        enough = max(ahead.seq, reader.seq) + 50
        await _wait_for(lambda: ahead.seq >= enough)
    reader.proxy.resume()


def _replicated_primary(stack):
    """The board's primary, once all its replicas follow it and could take its place."""
    count = 1 if isinstance(stack.redis, Cluster) else len(stack.redis.nodes) - 1
    until(lambda: stack.primary.replicas_online() == count, RECOVERY_TIMEOUT)
    return stack.primary


def _fail_over(stack, how):
    old = _replicated_primary(stack)
    if how == "isolate":
        # It keeps accepting writes that no replica gets, and that the failover then undoes.
        old("ACL", "SETUSER", "default", "-psync", "-sync")
        old("CLIENT", "KILL", "TYPE", "replica")
        head = old("HGET", meta := board_prefix(BOARD) + "meta", "seq")
        # Writes that wait for replicas can occupy every connection, and then no more arrive.
        end = time.monotonic() + 3
        until(lambda: int(old("HGET", meta, "seq")) > int(head) + 3 or time.monotonic() > end)
    old.freeze() if how == "freeze" else old.kill()
    until(lambda: stack.primary is not old, RECOVERY_TIMEOUT)
    old.thaw() if how == "freeze" else old.start()
    _replicated_primary(stack)


@fault("Sentinel failover: kill the primary", parts="redis", weight=1, on="sentinel")
async def _(context):
    await run_sync(_fail_over, context.stack, "kill")


@fault("Sentinel failover: freeze the primary", parts="redis", weight=1, on="sentinel")
async def _(context):
    await run_sync(_fail_over, context.stack, "freeze")


@fault("Sentinel failover: lose the last writes", parts="redis", weight=2, on="sentinel")
async def _(context):
    await run_sync(_fail_over, context.stack, "isolate")


@fault("Cluster failover", parts="redis", weight=1, on="cluster")
async def _(context):
    cluster = context.stack.redis
    old = await run_sync(_replicated_primary, context.stack)
    await run_sync(_fail_over, context.stack, "kill")
    cluster.primaries[cluster.primaries.index(old)] = context.stack.primary


@fault("Cluster reshard", parts="redis", weight=6, on="cluster")
async def _(context):
    await run_sync(context.stack.redis.move, BOARD, lambda: time.sleep(0.01))
