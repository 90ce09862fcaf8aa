"""One round: apply load, inject faults, let the board settle, and collect the history."""

import itertools
import random
import re
import time
from collections import defaultdict
from contextlib import AsyncExitStack

import anyio

from blackboard.model.scopes import background
from tests.faults import bulk_load
from tests.faults.history import (
    ADDED,
    CAUSE,
    DEMOTED,
    PROMOTED,
    RETRACTED,
    SECRET,
    TAGS,
    Derived,
    LoggedEvent,
    RoundHistory,
)
from tests.faults.injection import FAULTS, RECOVERY_TIMEOUT, FaultContext
from tests.faults.load import LogReader, Writers
from tests.faults.operations import Operator
from tests.faults.stack import BOARD, running_stack
from tests.waits import eventually, listed, take

_SOURCES = ["ann", "bob", "cyd", "dee"]
_SECRETS = re.compile(SECRET + "[0-9a-f]+")
_TRACEBACK = re.compile(r"^Traceback .*\n(?:[ |].*\n)*.*", re.MULTILINE)


async def run_round(folder, faults, *, topology="single", seed=0, overlap=3, without=None, rate=0):
    """Injects the named faults, up to `overlap` at once. Logs stay in `folder`.

    Meanwhile a second board takes `rate` observations a second.
    """
    async with running_stack(folder, topology, without) as stack, AsyncExitStack() as clients:

        def client(url, name=None, board=BOARD):
            return clients.enter_async_context(stack.connect(url, name, board))

        operator = await client(stack.gateways[0].url)
        await _set_policy(operator)
        await eventually(lambda: listed(operator.agents()), RECOVERY_TIMEOUT)
        writers, readers = Writers(stack.journal, seed), list(map(LogReader, stack.reader_proxies))
        sources = [
            await client(gateway.client_proxy.url, source)
            for source, gateway in zip(_SOURCES, itertools.cycle(stack.gateways))
        ]
        bulk_sources = [
            await client(gateway.url, source, bulk_load.BOARD)
            for source, gateway in zip(bulk_load.SOURCES, itertools.cycle(stack.gateways))
            if rate
        ]
        stack.busy_boards += [bulk_load.BOARD] if rate else []
        async with background() as reading:
            reading.start_soon(_supervise_workers, stack)
            for reader in readers:
                reading.start_soon(_read, stack, reader, connected := anyio.Event())
                await connected.wait()
            history = RoundHistory(received=[reader.received for reader in readers])
            operations = Operator(stack, operator, sources[:2], history)
            context = FaultContext(stack, writers, readers, operations, random.Random())
            async with background() as writing, bulk_load.writing(bulk_sources, rate, history.bulk):
                for source in sources:
                    writing.start_soon(writers.write, source)
                await _inject(faults, context, seed, overlap, history)
            await _read_final_state(operator, history)
            with anyio.move_on_after(RECOVERY_TIMEOUT):
                await eventually(lambda: all(r.seq >= len(history.log) for r in readers), None)
        if rate:
            await bulk_sources[0].settle(timeout=RECOVERY_TIMEOUT)
            history.bulk.stored = await bulk_load.read_stored(bulk_sources[0])
        history.traces = {key: _SECRETS.findall(text) for key, text in stack.contents().items()}
        for export in history.exports:
            export.stored = await _restored(stack, export.file)
        history.recomputed = await _recompute(stack, history.log, operations.last_policy)
    history.calls, history.effects = stack.journal.read(), stack.destination.effects
    for daemon in stack.daemons:
        history.tracebacks += _TRACEBACK.findall(daemon.log.read_text())
    return history


def _set_policy(operator):
    return operator.set_policy(TAGS, many=True, min_voices=1, threshold=1e-9)


async def _supervise_workers(stack):
    while True:
        stack.restart_dead_workers()
        await anyio.sleep(0.1)


async def _read(stack, reader, connected):
    async with stack.connect(reader.proxy.url) as board:
        connected.set()
        await reader.read(board)


async def _inject(faults, context, seed, overlap, history):
    stack, writers, readers = context.stack, context.writers, context.readers
    locks, slots = defaultdict(anyio.Lock), anyio.Semaphore(overlap)

    def log_fault(text):
        with (stack.folder / "faults.log").open("a") as log:
            print(f"{time.time():.3f} after event {readers[0].seq}: {text}", file=log)

    async def inject(number, name):
        async with AsyncExitStack() as held:
            for part in sorted(FAULTS[name].parts):
                await held.enter_async_context(locks[part])
            seeded = context._replace(rng=random.Random(f"{seed} {number}"))
            log_fault(f"{number} begins: {name}")
            try:
                with anyio.fail_after(2 * RECOVERY_TIMEOUT):
                    await FAULTS[name].inject(seeded)
                    await writers.progress()
            except TimeoutError:
                raise TimeoutError(f"The board did not recover from: {name}") from None
        log_fault(f"{number} is over: {name}")
        history.faults.append(name)
        slots.release()

    await writers.progress()
    async with anyio.create_task_group() as injections:
        for number, name in enumerate(faults):
            await slots.acquire()
            injections.start_soon(inject, number, name)


async def _read_final_state(operator, history):
    """Reads the board between two writes that are adjacent in the log, so that nothing changed."""

    async def head():
        return (await operator.observe("round", "end", True)).seq

    deadline = time.monotonic() + RECOVERY_TIMEOUT
    while True:
        first = await head()
        await operator.settle(timeout=RECOVERY_TIMEOUT)
        history.tasks = [(task.seqs[0], task.state) async for task in operator.tasks()]
        # `settle` does not wait for a task that is suspended until an action can be verified.
        if any(state != "done" for _, state in history.tasks) and time.monotonic() < deadline:
            await anyio.sleep(0.5)
            continue
        history.actions = {action.name: action.state async for action in operator.actions()}
        history.stored = await _stored(operator)
        findings = await _findings(operator)
        if (last := await head()) == first + 1:
            break
    history.log = await _log(operator, last)
    history.derived = Derived(findings, _promotions(history.log))


async def _stored(board):
    return {
        each.seq: (each.note, each.ended is not None)
        async for each in board.observations(ended=True)
        if not each.subject.startswith(SECRET)
    }


async def _restored(stack, file):
    async with stack.connect(stack.gateways[0].url, board=file) as board:
        await board.restore(stack.folder / file)
        return await _stored(board)


async def _log(board, head):
    async with board.subscribe(after=0) as events:
        return [LoggedEvent.of(event) for event in await take(events, head, RECOVERY_TIMEOUT)]


async def _findings(board):
    return {
        f"{found.subject} {found.attribute} {found.value}": [
            found.observations_for,
            sorted(each.note for each in found.observations),
            found.status if attribute == TAGS else None,
        ]
        for attribute in (CAUSE, TAGS)
        async for found in board.findings(attribute=attribute)
    }


def _promotions(log):
    changes = defaultdict(list)
    for entry in log:
        if entry.type in (PROMOTED, DEMOTED) and entry.attribute == TAGS:
            changes[f"{entry.subject} {entry.value}"].append(entry.type)
    return dict(changes)


async def _recompute(stack, log, cause_policy):
    """Replays the observations and retractions, in order, into a board that has no faults.

    It has the last policy from the start.
    """
    async with AsyncExitStack() as clients:
        operator, *sources = [
            await clients.enter_async_context(stack.connect(stack.gateways[0].url, name, "replay"))
            for name in [None, *_SOURCES]
        ]
        await _set_policy(operator)
        if cause_policy:
            await operator.set_policy(CAUSE, **cause_policy)
        ids = {}
        for entry in log:
            if entry.attribute in (CAUSE, TAGS) and entry.type == ADDED:
                source = sources[_SOURCES.index(entry.source)]
                fields = entry.subject, entry.attribute, entry.value
                ids[entry.id] = (await source.observe(*fields, note=entry.tag)).id
            elif entry.type == RETRACTED:
                await operator.retract(ids[entry.id])
        await operator.settle(timeout=RECOVERY_TIMEOUT)
        head = (await operator.observe("round", "end", True)).seq
        return Derived(await _findings(operator), _promotions(await _log(operator, head)))
