"""Takes on every board that no other controller holds."""

import logging
from contextlib import suppress

import anyio

from blackboard.model.errors import BlackboardError, Unavailable
from blackboard.model.settings import Settings
from controller.loop import control, new_lease
from namespaces import boards, leases
from namespaces.keys import BOARDS
from namespaces.link import Link
from namespaces.store import BoardStore

logger = logging.getLogger("blackboard.controller")


class Supervisor:
    def __init__(self, link: Link, settings: Settings, *, alone: bool = False) -> None:
        """`alone` says that whoever holds a lease at the start is dead, and need not be awaited."""
        self._link = link
        self._settings = settings
        self._alone = alone
        self._tended: set[str] = set()
        self._refused: set[str] = set()

    async def run(self) -> None:
        by_force = self._alone
        async with anyio.create_task_group() as tasks:
            with self._link.notices.watch([BOARDS]) as watch:
                while True:
                    with suppress(Unavailable):
                        for name in set(await boards.names(self._link)) - self._tended:
                            self._tended.add(name)
                            tasks.start_soon(self._tend, name, by_force)
                        by_force = False
                    await watch.wait(0.5)

    async def _tend(self, name: str, by_force: bool) -> None:
        board, lease = BoardStore(self._link, name), new_lease()
        try:
            if await leases.take(board, lease, by_force=by_force):
                self._refused.discard(name)
                await control(board, lease, self._settings)
        except Unavailable:
            pass
        except Exception as error:
            if name not in self._refused:
                self._refused.add(name)
                known = isinstance(error, BlackboardError)
                logger.error("Board %r cannot be controlled: %s", name, error, exc_info=not known)
        finally:
            self._tended.discard(name)
