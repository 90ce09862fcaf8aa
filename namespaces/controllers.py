"""The list of living controllers, by which they share out the boards."""

from contextlib import AbstractContextManager

from namespaces.keys import NOTICES
from namespaces.leases import micros
from namespaces.link import Link
from namespaces.notices import Watch
from namespaces.scripts import Script

_PREFIX = "bb:{controllers}:"
_ATTEND = Script("controller/attend")


async def attend(link: Link, id: str, seconds: float) -> list[str]:
    """Has `id` count as alive for so long, and gives all who do."""
    return await _enter(link, id, micros(seconds))


async def leave(link: Link, id: str) -> None:
    await _enter(link, id, 0)
    await link.call("PUBLISH", NOTICES, _PREFIX)


def watch(link: Link, *also: str) -> AbstractContextManager[Watch]:
    """Watches for a controller that leaves."""
    return link.notices.watch([_PREFIX, *also])


async def _enter(link: Link, id: str, life: int) -> list[str]:
    members = await link.run(_ATTEND, [_PREFIX + key for key in _ATTEND.keys], [id, life])
    return sorted(member.decode().partition(" ")[2] for member in members)
