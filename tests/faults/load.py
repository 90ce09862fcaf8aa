"""The clients of a round: writers that record every call, and readers of the whole log."""

import itertools
import random
from collections import Counter
from contextlib import suppress

import anyio

from blackboard import CursorLost, Forbidden, LimitExceeded, NotFound, Unavailable
from tests.faults.history import CAUSE, JOB, TAGS, LoggedEvent, Received, WriteCall
from tests.waits import eventually

_WRITE_INTERVAL = 0.2
_SHORT_TIMEOUT = 0.3


class Writers:
    def __init__(self, journal, seed):
        self.acknowledged = Counter()
        self.rejected = 0
        self._journal, self._seed = journal, seed
        self._numbers = itertools.count()
        self._sources = []

    async def progress(self):
        """Returns when each writer has had another write acknowledged."""
        before = self.acknowledged.copy()
        await eventually(lambda: all(self.acknowledged[s] > before[s] for s in self._sources), 150)

    async def write(self, board):
        self._sources.append(board.source)
        rng, own = random.Random(f"{self._seed} {board.source}"), []
        while True:
            kind = rng.choices(["one", "many", "job", "retract"], [4, 2, 1, 2])[0]
            # Some callers time out early, which leaves the outcome of their write unknown.
            has_timeout = kind != "many" and rng.random() < 0.25
            with (
                anyio.move_on_after(_SHORT_TIMEOUT if has_timeout else None),
                suppress(Unavailable),
            ):
                try:
                    await self._write_once(board, kind, rng, own)
                    self.acknowledged[board.source] += 1
                except LimitExceeded:
                    self.rejected += 1
            await anyio.sleep(rng.uniform(0, 2 * _WRITE_INTERVAL))

    async def _write_once(self, board, kind, rng, own):
        if kind == "job":
            tag, job_kind = self._tag(), rng.choice(["blind", "verified"])
            await self._journal.observe(board, tag, f"job/{tag}", JOB, job_kind)
        elif kind == "retract" and own:
            observation = own.pop(rng.randrange(max(0, len(own) - 8), len(own)))
            call = WriteCall(self._tag(), "retract", seq=observation.seq)
            # These errors mean that the observation was lost, which the checker reports.
            with suppress(Forbidden, NotFound), self._journal.recording(call):
                await board.retract(observation.id)
        elif kind == "many":
            rows = [self._random_row(rng) for _ in range(2)]
            calls = [WriteCall(row["note"], value=row["value"]) for row in rows]
            with self._journal.recording(*calls):
                for call, observation in zip(calls, await board.observe_many(rows), strict=True):
                    call.seq = observation.seq
        else:
            own.append(await self._journal.observe(board, *self._random_row(rng).values()))

    def _tag(self):
        return f"call-{next(self._numbers)}"

    def _random_row(self, rng):
        # The subjects in use drift, so that topics keep being opened, contested and abandoned.
        subject = f"s{self.acknowledged.total() // 25 + rng.randrange(3)}"
        attribute = rng.choice([CAUSE, CAUSE, TAGS])
        value = rng.choices(["dns", "disk", "deploy"], [4, 1, 1])[0]
        return {"note": self._tag(), "subject": subject, "attribute": attribute, "value": value}


class LogReader:
    def __init__(self, proxy):
        self.proxy = proxy
        self.received = Received()
        self.pause_lock = anyio.Lock()
        """Hold this to stop the reader from taking events."""

    @property
    def seq(self):
        return self.received.entries[-1].seq if self.received.entries else 0

    async def read(self, board):
        entries = self.received.entries
        while True:
            with suppress(CursorLost):
                async with board.subscribe(after=entries[-1].cursor if entries else 0) as events:
                    async for event in events:
                        async with self.pause_lock:
                            entries.append(LoggedEvent.of(event))
            self.received.rolled_back.append(entries.pop())
