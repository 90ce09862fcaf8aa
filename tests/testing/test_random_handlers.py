"""Random handlers have the same effects with crashes as without. Only the public API is used.

For more seeds: `HANDLER_SEEDS=300 pytest tests/testing/test_random_handlers.py`.
"""

import asyncio
import itertools
import os
import random
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta

import anyio
import pytest

from blackboard import Agent

SEEDS = range(int(os.environ.get("HANDLER_SEEDS", "6")))
DAY = timedelta(days=1)
WAITS = ("approval", "sleep", "signal")
LEAVES = (*WAITS, "approval", "step", "action", "expiring time-out")
PARALLEL = ("gather", "gather errors", "task group", "anyio group", "wait")
SEQUENTIAL = ("sequence", "finally", "except")
WRAPPERS = ("race", "time-out")


@dataclass
class Node:
    """Each leaf ends with one action, whose effect records what the leaf returned."""

    kind: str
    name: str
    value: object
    children: list["Node"] = field(default_factory=list)

    def leaves(self):
        return [leaf for child in self.children for leaf in child.leaves()] or [self]

    def reached(self, ended):
        """The leaves that must have started once the waits named in `ended` have ended."""
        found = []
        for child in self.children:
            found += child.reached(ended)
            is_blocked = any(n.kind in WAITS and n.name not in ended for n in child.leaves())
            if is_blocked and self.kind in SEQUENTIAL:
                break
        return found or [self]

    def orderings(self):
        """Yields the pairs of leaves whose effects must come in that order."""
        for child in self.children:
            yield from child.orderings()
        if self.kind in SEQUENTIAL:
            for first, second in itertools.pairwise(self.children):
                yield from itertools.product(first.leaves(), second.leaves())


def random_node(rng, name="n", depth=3):
    if depth == 0 or (depth < 3 and rng.random() < 0.4):
        kind = rng.choice(LEAVES)
        value = rng.random() < 0.5 if kind == "approval" else rng.randrange(1000)
        return Node(kind, name, True if kind in ("sleep", "expiring time-out") else value)
    kind = rng.choice(rng.choice([PARALLEL, PARALLEL, SEQUENTIAL, SEQUENTIAL, WRAPPERS]))
    count = 1 if kind in WRAPPERS else 2
    return Node(kind, name, None, [random_node(rng, f"{name}{n}", depth - 1) for n in range(count)])


def start(coroutine):
    """A real crash would end this task too. The sandbox's leaves it to fail on its lost lease."""
    task = asyncio.create_task(coroutine)
    task.add_done_callback(lambda _: task.cancelled() or task.exception())
    return task


class World:
    """Runs one program as a handler, and plays the outside world and the operator."""

    def __init__(self, program, seed, crashes):
        self.program, self.rng, self.crashes_left = program, random.Random(seed), crashes
        self.effects = []
        self.days_begun = self.days_ended = 0
        self.agent = Agent("worker", board="random", attempts=20)
        self.agent.on("observation.added", run="job")(self.handle)

    def should_crash(self, chance=0.12):
        if self.crashes_left and self.rng.random() < chance:
            self.crashes_left -= 1
            return True
        return False

    async def crash_point(self):
        if self.should_crash():
            self.box.crash()
            await asyncio.sleep(0)

    async def handle(self, task):
        await self.execute(task.run, self.program)

    async def act(self, run, name, value):
        async def send(key):
            await self.crash_point()
            self.effects.append((name, value))
            if self.should_crash():
                self.box.crash(after_action=name)

        async def verify(key):
            return name in dict(self.effects) or None

        await run.action(name, send, verify=verify)

    async def result_of(self, run, leaf):
        async def compute(value):
            await self.crash_point()
            await asyncio.sleep(0.005)
            return value

        match leaf.kind:
            case "step":
                return await run.step(leaf.name, compute, leaf.value)
            case "approval":
                return (await run.approval(leaf.name)).approved
            case "signal":
                return await run.wait(leaf.name)
            case "sleep":
                began = await run.step(leaf.name, lambda: self.days_ended)
                await run.sleep(leaf.name, DAY)
                return self.days_begun > began
            case "expiring time-out":
                try:
                    await asyncio.wait_for(run.wait(leaf.name), 0.02)
                except TimeoutError:
                    return True
        return leaf.value

    async def execute(self, run, node):
        await self.crash_point()
        calls = [lambda child=child: self.execute(run, child) for child in node.children]
        match node.kind:
            case "sequence":
                for call in calls:
                    await call()
            case "finally":
                try:
                    await calls[0]()
                finally:
                    await calls[1]()
            case "except":
                with suppress(BaseException):
                    await calls[0]()
                await calls[1]()
            case "gather" | "gather errors":
                collects = node.kind == "gather errors"
                await asyncio.gather(*(call() for call in calls), return_exceptions=collects)
            case "task group":
                async with asyncio.TaskGroup() as tasks:
                    for call in calls:
                        tasks.create_task(call())
            case "anyio group":
                async with anyio.create_task_group() as tasks:
                    for call in calls:
                        tasks.start_soon(call)
            case "wait":
                await asyncio.wait([start(call()) for call in calls])
            case "race":
                loser = start(run.wait(node.name))
                racers = [loser, start(calls[0]())]
                await asyncio.wait(racers, return_when=asyncio.FIRST_COMPLETED)
                if not loser.cancel():
                    await self.act(run, node.name, "the wrong branch won")
            case "time-out":
                async with asyncio.timeout(600):
                    await calls[0]()
            case _:
                await self.act(run, node.name, await self.result_of(run, node))

    async def until(self, what, check):
        with anyio.move_on_after(float(os.environ.get("HANDLER_TIMEOUT", "30"))):
            while not await check():
                await anyio.sleep(0.01)
            return
        pytest.fail(f"Never happened: {what}.\n{self.program}\n{self.effects}")

    async def end(self, wait):
        async def sleep_ended():
            self.days_begun += 1
            await self.box.advance(DAY)
            self.days_ended += 1
            return wait.name in dict(self.effects)

        if wait.kind == "approval":
            await self.box.board.decide("job", wait.name, approved=wait.value)
        elif wait.kind == "signal":
            await self.box.board.signal("job", wait.name, wait.value)
        else:
            await self.until(f"the end of sleep {wait.name}", sleep_ended)

    async def play(self, sandbox):
        """Ends the waits one at a time, each once all else that can happen has happened."""
        ended = set()

        async def has_caught_up():
            seen = {*dict(self.effects), *[each.name async for each in board.approvals()]}
            hidden = [n for n in waits if n.kind != "approval"]
            return all(n.name in seen or n in hidden for n in self.program.reached(ended))

        async def is_done():
            return [task.state async for task in board.tasks()] == ["done"]

        async with sandbox(self.agent) as self.box:
            board = self.box.board
            await board.observe("order", "placed", True)
            while True:
                reached = self.program.reached(ended)
                waits = [n for n in reached if n.kind in WAITS and n.name not in ended]
                await self.until(f"all that follows {sorted(ended)}", has_caught_up)
                if not waits:
                    break
                if self.should_crash(0.3):
                    self.box.crash()
                await self.end(wait := self.rng.choice(waits))
                ended.add(wait.name)
            await self.until("the end of the task", is_done)
        order = [name for name, _ in self.effects]
        for first, second in self.program.orderings():
            assert order.index(first.name) < order.index(second.name), self.program
        return sorted(self.effects)


@pytest.mark.parametrize("seed", SEEDS)
async def test_crashes_do_not_change_the_effects_of_a_random_handler(blackboard_sandbox, seed):
    program = random_node(random.Random(seed))
    undisturbed = await World(program, seed, crashes=0).play(blackboard_sandbox)
    assert undisturbed == sorted((leaf.name, leaf.value) for leaf in program.leaves())
    assert await World(program, seed, crashes=4).play(blackboard_sandbox) == undisturbed
