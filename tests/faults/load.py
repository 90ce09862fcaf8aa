"""The clients of a round: writers that record every call, and readers of the whole log."""

import itertools
import random
from collections import Counter
from contextlib import suppress

import anyio

from blackboard import CursorLost, Forbidden, LimitExceeded, NotFound, Unavailable
from tests.faults.history import JOB, RIVALS, TAGS, Call, Entry, Reading
from tests.waiting import eventually

_PAUSE_SECONDS = 0.2
_IMPATIENT_SECONDS = 0.3


class Writers:
    def __init__(self, journal, seed):
        self.acknowledged = Counter()
        self.refused = 0
        self._journal, self._seed = journal, seed
        self._numbers = itertools.count()
        self._sources = []

    async def progress(self):
        """Returns when each writer has had another write acknowledged."""
        before = self.acknowledged.copy()
        await eventually(lambda: all(self.acknowledged[s] > before[s] for s in self._sources), 150)

    async def write(self, board):
        self._sources.append(board.source)
        chance, own = random.Random(f"{self._seed} {board.source}"), []
        while True:
            kind = chance.choices(["one", "many", "job", "retract"], [4, 2, 1, 2])[0]
            # Some callers give up early, which leaves their write in doubt.
            is_impatient = kind != "many" and chance.random() < 0.25
            with (
                anyio.move_on_after(_IMPATIENT_SECONDS if is_impatient else None),
                suppress(Unavailable),
            ):
                try:
                    await self._write_once(board, kind, chance, own)
                    self.acknowledged[board.source] += 1
                except LimitExceeded:
                    self.refused += 1
            await anyio.sleep(chance.uniform(0, 2 * _PAUSE_SECONDS))

    async def _write_once(self, board, kind, chance, own):
        if kind == "job":
            tag, manner = self._tag(), chance.choice(["blind", "verified"])
            await self._journal.observe(board, tag, f"job/{tag}", JOB, manner)
        elif kind == "retract" and own:
            made = own.pop(chance.randrange(max(0, len(own) - 8), len(own)))
            call = Call(self._tag(), "retract", seq=made.seq)
            # Those refusals mean that the observation was lost, which the checker will say.
            with suppress(Forbidden, NotFound), self._journal.recording(call):
                await board.retract(made.id)
        elif kind == "many":
            says = [self._say(chance) for _ in range(2)]
            calls = [Call(say["note"], value=say["value"]) for say in says]
            with self._journal.recording(*calls):
                for call, made in zip(calls, await board.observe_many(says), strict=True):
                    call.seq = made.seq
        else:
            own.append(await self._journal.observe(board, *self._say(chance).values()))

    def _tag(self):
        return f"call-{next(self._numbers)}"

    def _say(self, chance):
        # The subjects in use drift, so that topics keep being opened, fought over and left.
        subject = f"s{self.acknowledged.total() // 25 + chance.randrange(3)}"
        attribute = chance.choice([RIVALS, RIVALS, TAGS])
        value = chance.choices(["dns", "disk", "deploy"], [4, 1, 1])[0]
        return {"note": self._tag(), "subject": subject, "attribute": attribute, "value": value}


class Reader:
    def __init__(self, wire):
        self.wire = wire
        self.reading = Reading()
        self.awake = anyio.Lock()
        """It takes no event while somebody else holds this."""

    @property
    def seq(self):
        return self.reading.entries[-1].seq if self.reading.entries else 0

    async def read(self, board):
        entries = self.reading.entries
        while True:
            with suppress(CursorLost):
                async with board.subscribe(after=entries[-1].cursor if entries else 0) as events:
                    async for event in events:
                        async with self.awake:
                            entries.append(Entry.of(event))
            self.reading.withdrawn.append(entries.pop())
