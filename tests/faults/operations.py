"""What an operator does to a board under faults: forgets, exports, and changes policies."""

import itertools
import secrets

import anyio

from blackboard import LeaseLost, LimitExceeded, Unavailable
from tests.faults.history import CAUSE, SECRET, Export


class Operator:
    def __init__(self, stack, board, sources, history):
        self._stack, self._board, self._sources, self._history = stack, board, sources, history
        self._numbers = itertools.count()
        self.last_policy = None

    @staticmethod
    def new_secret():
        return SECRET + secrets.token_hex(8)

    async def write_about(self, subject):
        for source in self._sources:
            await _until_done(source.observe, subject, "diagnosis", f"ill-{subject}")

    async def forget(self, subject, *, wait):
        await _until_done(self._board.forget, subject=subject, wait=wait)
        self._history.forgotten.append(subject)

    async def export(self):
        file = self._stack.folder / f"export{next(self._numbers)}.db"
        manifest = await _until_done(self._board.export, file)
        self._history.exports.append(Export(file.name, manifest.seq))

    async def change_policy(self, rng):
        settings = {
            "threshold": rng.choice([0.5, 0.9, 0.99]),
            "min_voices": rng.randint(1, 3),
            "match": rng.choice(["exact", "text"]),
            "many": rng.random() < 0.25,
        }
        await _until_done(self._board.set_policy, CAUSE, **settings)
        self.last_policy = settings


async def _until_done(call, *arguments, **options):
    """Another fault may make it fail, with an error that says so."""
    while True:
        try:
            return await call(*arguments, **options)
        except (Unavailable, LimitExceeded, LeaseLost):
            await anyio.sleep(0.1)
