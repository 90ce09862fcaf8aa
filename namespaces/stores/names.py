"""The names under which a board stores topics.

A topic's id is a hash of its stored names, so whatever a caller names is looked up here first. A
write assumes that its names are the stored ones, and its script checks that.

| Key | Holds |
|---|---|
| `names` | `<s or a><name key><tab><spelling>`: the first spelling of each attribute, and of each subject in words. An older board may have several, and each then is a name of its own. `#` once it is complete |
| `aliases` | a name's id → `[time, [kind, name, into, by]]` |
"""  # noqa: E501

import asyncio
from collections.abc import AsyncIterator, Iterable, Sequence
from itertools import chain
from weakref import WeakValueDictionary

from pydantic_core import from_json, to_json

from blackboard.model.aliases import NO_ALIASES, Aliases, NameAlias
from blackboard.model.names import NameKind, name_key
from blackboard.model.record import from_micros
from blackboard.model.rights import is_private
from blackboard.model.values import SUBJECT_ID_CHARS, TOPIC_ID_CHARS, attribute_id, subject_id
from namespaces.board_store import BoardStore
from namespaces.redis.keys import starting_with
from namespaces.redis.scripts import Script

_LOOKUP = Script("names/lookup")
_ADD = Script("names/add")
_DROP = Script("names/drop")
_READ_ALIASES = Script("names/read_aliases")

_COMPLETE = "#"
_PAGE_SIZE = 500
_MAX_CACHED_BOARDS = 1000

_cached_aliases: dict[str, Aliases] = {}
"""By board. A revision is a time, so it names one state even of a board that was replaced."""
_indexing: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()


def name_id(kind: NameKind, name: str) -> str:
    """The ids of subjects and attributes differ in length."""
    return subject_id(name) if kind == "subject" else attribute_id(name)


def _member(kind: NameKind, name: str) -> str | None:
    key = name_key(kind, name)
    return None if key is None else f"{kind[0]}{key}\t{name}"


def _spelling_in(member: bytes) -> str:
    return member.partition(b"\t")[2].decode()


class Names:
    """What is known, or assumed, of some names: by default, that each is spelled as given."""

    def __init__(self, aliases: Aliases) -> None:
        self.aliases = aliases
        self.found: dict[tuple[NameKind, str], str] = {}
        self._new: dict[tuple[NameKind, str], str] = {}
        self._relied_on: dict[str, str] = {}

    def spelled(self, kind: NameKind, name: str) -> str:
        """The board's spelling of the name, before any alias."""
        return self.found.get((kind, name), name)

    def stored(self, kind: NameKind, name: str) -> str:
        return self.aliases.target(kind, self.spelled(kind, name))

    def for_write(self, kind: NameKind, name: str) -> str:
        """As `spelled`, and adds it to `assumed`. Of a new name's spellings, the first wins."""
        if (key := name_key(kind, name)) is None:
            return name
        spelling = self.found.get((kind, name)) or self._new.setdefault((kind, key), name)
        self._relied_on[name_id(kind, spelling)] = f"{kind[0]}{key}\t{spelling}"
        return spelling

    def assumed(self) -> bytes:
        """For `check_names` in `names.lua`."""
        return to_json([str(self.aliases.revision), self._relied_on])


def last_seen(board: BoardStore) -> Names:
    """Assumptions for a write's first try. They take no read."""
    return Names(_cached_aliases.get(board.name, NO_ALIASES))


async def aliases(board: BoardStore) -> Aliases:
    cached = _cached_aliases.get(board.name, NO_ALIASES)
    revision, records = await board.run(_READ_ALIASES, cached.revision)
    if int(revision) == cached.revision:
        return cached
    loaded = _cached_aliases[board.name] = Aliases(map(_decode_alias, records), int(revision))
    if len(_cached_aliases) > _MAX_CACHED_BOARDS:
        del _cached_aliases[next(iter(_cached_aliases))]
    return loaded


def _decode_alias(record: bytes) -> NameAlias:
    time, (kind, name, into, by) = from_json(record)
    return NameAlias.model_validate({kind: name, "into": into, "by": by, "time": from_micros(time)})


async def lookup(
    board: BoardStore, subjects: Iterable[str | None] = (), attributes: Iterable[str | None] = ()
) -> Names:
    """Reads the stored spellings of these names, and the board's aliases."""
    given: dict[NameKind, Iterable[str | None]] = {"subject": subjects, "attribute": attributes}
    members = {
        (kind, name): member
        for kind, names in given.items()
        for name in names
        if name and (member := _member(kind, name))
    }
    while (reply := await board.run(_LOOKUP, *members.values())) is None:
        await _index_old_records(board)
    revision, *stored = reply
    known = last_seen(board)
    if known.aliases.revision != int(revision):
        known.aliases = await aliases(board)
    known.found = {name: _spelling_in(s) for name, s in zip(members, stored, strict=True) if s}
    return known


async def of_topic(board: BoardStore, subject: str, attribute: str) -> tuple[str, str]:
    """The subject and the attribute under which the topic is stored."""
    known = await lookup(board, [subject], [attribute])
    return known.stored("subject", subject), known.stored("attribute", attribute)


async def of_attribute(board: BoardStore, attribute: str) -> str:
    return (await lookup(board, attributes=[attribute])).stored("attribute", attribute)


async def _index_old_records(board: BoardStore) -> None:
    """Keeps every spelling that the board had, so that none of its topics is renamed or joined."""
    async with _indexing.setdefault(board.name, asyncio.Lock()):
        if await board.read("ZSCORE", "names", _COMPLETE) is not None:
            return
        async for page in board.scan("HSCAN", "observations"):
            contents = (from_json(record)[2] for record in page.values())
            await _add(board, {tuple(each[2:4]) for each in contents if not is_private(each[1])})
        async for page in board.scan("HSCAN", "directives"):
            await _add(board, {tuple(from_json(record)[1][2:4]) for record in page.values()})
        await board.run(_ADD, _COMPLETE)


async def _add(board: BoardStore, topics: Iterable[Sequence[str]]) -> None:
    pairs = ((_member("subject", each[0]), _member("attribute", each[1])) for each in topics)
    await board.run(_ADD, *filter(None, set(chain.from_iterable(pairs))))


async def near(board: BoardStore, kind: NameKind, name: str, count: int) -> list[str]:
    """The stored names that sort next to this one: up to `count` on each side."""
    low, high = starting_with(kind[0])
    own = f"{kind[0]}{name_key(kind, name) or name.lower()}"
    sides = await asyncio.gather(
        board.read("ZRANGEBYLEX", "names", f"[{own}", high, "LIMIT", 0, count + 1),
        board.read("ZREVRANGEBYLEX", "names", f"({own}", low, "LIMIT", 0, count),
    )
    return [other for other in map(_spelling_in, chain(*sides)) if other != name]


async def _pages(board: BoardStore, key: str, prefix: str = "") -> AsyncIterator[list[bytes]]:
    low, high = starting_with(prefix)
    while page := await board.read("ZRANGEBYLEX", key, low, high, "LIMIT", 0, _PAGE_SIZE):
        yield page
        low = b"(" + page[-1]


async def drop_unused(board: BoardStore) -> None:
    """Drops the spellings of names that have no record and no alias left."""
    async for page in _pages(board, "names", "s"):
        free = _without_aliases(await aliases(board), "subject", page)
        await board.run(_DROP, *(part for id, member in free.items() for part in (member, id)))
    members = [member async for page in _pages(board, "names", "a") for member in page]
    unused = _without_aliases(await aliases(board), "attribute", members)
    # No index lists records by attribute. The search ends once each attribute has been seen.
    for index, id_at in (
        ("observations_by_subject", slice(SUBJECT_ID_CHARS - TOPIC_ID_CHARS, None)),
        ("directives_by_topic", slice(SUBJECT_ID_CHARS, TOPIC_ID_CHARS)),
    ):
        async for page in _pages(board, index):
            for member in page:
                unused.pop(member[id_at].decode(), None)
            if not unused:
                return
    members = list(unused.values())
    for start in range(0, len(members), _PAGE_SIZE):
        some = members[start : start + _PAGE_SIZE]
        await board.run(_DROP, *(part for member in some for part in (member, b"")))


def _without_aliases(known: Aliases, kind: NameKind, members: list[bytes]) -> dict[str, bytes]:
    """By their names' ids."""
    named = zip(map(_spelling_in, members), members, strict=True)
    return {name_id(kind, name): m for name, m in named if len(known.joined(kind, name)) == 1}
