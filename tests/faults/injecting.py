"""The faults. Each returns once it has really struck, and what it broke has been put back."""

import os
import random
import signal
import time
from collections.abc import Callable
from contextlib import asynccontextmanager
from typing import NamedTuple

from anyio.to_thread import run_sync

from namespaces.redis.keys import board_prefix
from tests.faults.history import MARK
from tests.faults.load import Reader, Writers
from tests.faults.stack import BOARD, TOPOLOGIES, Stack
from tests.redises import Cluster, until
from tests.scraping import scrape
from tests.waiting import eventually

PATIENCE = 150
_ACKNOWLEDGEMENT = b'"result":[{"id":"obs-'
"""Of `observe_many`, whose caller never gives up."""


class Scene(NamedTuple):
    stack: Stack
    writers: Writers
    readers: list[Reader]
    chance: random.Random


class Fault(NamedTuple):
    inject: Callable
    takes: list[str]
    """Faults overlap unless they take the same part."""
    weight: int
    topologies: list[str]


FAULTS = {}


def fault(name, *, takes, weight, on=None):
    def register(inject):
        FAULTS[name] = Fault(inject, takes.split(), weight, [on] if on else list(TOPOLOGIES))
        return inject

    return register


def plan(topology, seed, count=None):
    """Every fault that the topology has, in a seeded order, and then more up to `count`."""
    chance = random.Random(seed)
    names = [name for name, each in FAULTS.items() if topology in each.topologies]
    chance.shuffle(names)
    weights = [FAULTS[name].weight for name in names]
    return (names + chance.choices(names, weights, k=count or 0))[: count or len(names)]


def _wait(look):
    return eventually(look, PATIENCE)


async def _leader(stack):
    def look():
        awake = (c for c in stack.controllers if scrape(c, stack.token)["controller_boards_awake"])
        return next(awake, None)

    return await _wait(lambda: run_sync(look))


async def _taken_over(stack):
    # Commits of the old leader that were already under way do not count.
    enough = await stack.commits() + 3

    async def look():
        return await stack.commits() >= enough

    await _wait(look)


@fault("kill a gateway", takes="gateway", weight=1)
async def _(scene):
    await scene.chance.choice(scene.stack.gateways).restart()


@fault("kill the controller", takes="controller", weight=1)
async def _(scene):
    leader = await _leader(scene.stack)
    await leader.restart()


@fault("freeze the controller past its lease", takes="controller", weight=1)
async def _(scene):
    leader = await _leader(scene.stack)
    leader.signal(signal.SIGSTOP)
    await _taken_over(scene.stack)
    leader.signal(signal.SIGCONT)


@fault("delay a commit past its lease", takes="controller redis", weight=1, on="single")
async def _(scene):
    wires = [controller.wire for controller in scene.stack.controllers]
    for wire in wires:
        wire.stall_at = b"finding.promoted"
    late = await _wait(lambda: next((wire for wire in wires if wire.stalled), None))
    for wire in wires:
        if wire is not late:
            wire.flow()
    await _taken_over(scene.stack)
    late.flow()


@fault("kill a worker", takes="worker", weight=1)
async def _(scene):
    await scene.stack.outside.catch("begun", lambda pid: os.kill(pid, signal.SIGKILL))


@fault("kill a worker whose action has landed", takes="worker", weight=1)
async def _(scene):
    await scene.stack.outside.catch("send", lambda pid: os.kill(pid, signal.SIGKILL))


async def _freeze_worker(scene, point):
    pid, frozen = await scene.stack.outside.catch(point, lambda pid: os.kill(pid, signal.SIGSTOP))

    def is_handed_on():
        marks = [entry for entry in scene.readers[0].reading.entries if entry.attribute == MARK]
        subject = next((mark.subject for mark in marks if mark.value[0] == frozen), None)
        return subject and [m for m in marks if m.subject == subject][-1].value[0] != frozen

    def has_tried_to_write():
        calls = (call for call in scene.stack.journal.read() if call.tag == f"{frozen}/resumed")
        return any(call.seq or call.error for call in calls)

    await _wait(is_handed_on)
    os.kill(pid, signal.SIGCONT)
    await _wait(has_tried_to_write)


@fault("freeze a worker past its lease", takes="worker", weight=1)
async def _(scene):
    await _freeze_worker(scene, "begun")


@fault("freeze a worker in an action", takes="worker", weight=1)
async def _(scene):
    await _freeze_worker(scene, "send")


async def _lose_reply(wires, marker):
    """Gives the wire that lost one."""
    before = {wire: wire.lost for wire in wires}
    for wire in wires:
        wire.lose_reply_with(marker)
    loser = await _wait(lambda: next((wire for wire in wires if wire.lost > before[wire]), None))
    for wire in wires:
        wire.lose_reply_with(None)
    return loser


def _fronts(scene):
    return [gateway.front for gateway in scene.stack.gateways]


@fault("drop an acknowledgement", takes="front", weight=3)
async def _(scene):
    await _lose_reply(_fronts(scene), _ACKNOWLEDGEMENT)


@fault("drop a reply to a client", takes="front", weight=5)
async def _(scene):
    marker = scene.chance.choice([b'"note":"call-', b'"result":', b'"task-', b'"verdict"'])
    await _lose_reply(_fronts(scene), marker)


@fault("cut clients off", takes="front", weight=4)
async def _(scene):
    scene.chance.choice(_fronts(scene)).cut()


@fault("drop a reply from Redis", takes="redis", weight=6, on="single")
async def _(scene):
    # An integer in an array: what the scripts that write observations, and others, return.
    daemons = scene.chance.choice([scene.stack.gateways, scene.stack.controllers])
    await _lose_reply([daemon.wire for daemon in daemons], b"\r\n:")


@fault("cut connections to Redis", takes="redis", weight=4)
async def _(scene):
    if (wire := scene.chance.choice(scene.stack.daemons).wire) is not None:
        wire.cut()
    else:
        await run_sync(scene.stack.primary, "CLIENT", "KILL", "TYPE", "normal")


@fault("flush scripts", takes="redis", weight=3)
async def _(scene):
    await run_sync(scene.stack.primary, "SCRIPT", "FLUSH")


@asynccontextmanager
async def _full(scene):
    primary, before = scene.stack.primary, scene.writers.refused
    await run_sync(primary, "CONFIG", "SET", "maxmemory", 1)
    yield
    await _wait(lambda: scene.writers.refused >= before + 4)
    await run_sync(primary, "CONFIG", "SET", "maxmemory", 0)


@fault("fill Redis", takes="redis", weight=2)
async def _(scene):
    async with _full(scene):
        pass


@fault("fill Redis before a resend", takes="front redis", weight=1)
async def _(scene):
    front = await _lose_reply(_fronts(scene), _ACKNOWLEDGEMENT)
    front.stall()
    async with _full(scene):
        front.flow()


@fault("kill Redis", takes="redis", weight=2, on="single")
async def _(scene):
    scene.stack.redis.kill()
    await run_sync(scene.stack.redis.start)


@fault("stop reading", takes="reader", weight=2)
async def _(scene):
    ahead, reader = scene.readers[0], scene.chance.choice(scene.readers[1:])
    if scene.chance.random() < 0.5:
        reader.wire.stall()
    async with reader.awake:
        enough = max(ahead.seq, reader.seq) + 50
        await _wait(lambda: ahead.seq >= enough)
    reader.wire.flow()


def _shard(stack):
    """The board's primary, once all its replicas follow it and could take its place."""
    count = 1 if isinstance(stack.redis, Cluster) else len(stack.redis.nodes) - 1
    until(lambda: stack.primary.replicas_online() == count, PATIENCE)
    return stack.primary


def _fail_over(stack, how):
    old = _shard(stack)
    if how == "isolate":
        # It goes on taking writes that no replica gets, and that the failover then undoes.
        old("ACL", "SETUSER", "default", "-psync", "-sync")
        old("CLIENT", "KILL", "TYPE", "replica")
        head = old("HGET", meta := board_prefix(BOARD) + "meta", "seq")
        # Writes that wait for replicas can fill every lane, and then no more arrive.
        end = time.monotonic() + 3
        until(lambda: int(old("HGET", meta, "seq")) > int(head) + 3 or time.monotonic() > end)
    old.freeze() if how == "freeze" else old.kill()
    until(lambda: stack.primary is not old, PATIENCE)
    old.thaw() if how == "freeze" else old.start()
    _shard(stack)


@fault("Sentinel failover: kill the primary", takes="redis", weight=1, on="sentinel")
async def _(scene):
    await run_sync(_fail_over, scene.stack, "kill")


@fault("Sentinel failover: freeze the primary", takes="redis", weight=1, on="sentinel")
async def _(scene):
    await run_sync(_fail_over, scene.stack, "freeze")


@fault("Sentinel failover: lose the last writes", takes="redis", weight=2, on="sentinel")
async def _(scene):
    await run_sync(_fail_over, scene.stack, "isolate")


@fault("Cluster failover", takes="redis", weight=1, on="cluster")
async def _(scene):
    cluster = scene.stack.redis
    old = await run_sync(_shard, scene.stack)
    await run_sync(_fail_over, scene.stack, "kill")
    cluster.primaries[cluster.primaries.index(old)] = scene.stack.primary


@fault("Cluster reshard", takes="redis", weight=6, on="cluster")
async def _(scene):
    await run_sync(scene.stack.redis.move, BOARD, lambda: time.sleep(0.01))
