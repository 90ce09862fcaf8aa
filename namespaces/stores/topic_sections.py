"""Finds and counts topics by section, subject and last change, without reading them.

| Key | Holds |
|---|---|
| `topic_changes` | topic ids, scored `section × 2⁴⁸ + the number of the commit that last changed it` |
| `topic_subjects` | `<section><the subject's listed form>NUL<topic id>` of each topic that has findings |
"""  # noqa: E501

import asyncio
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from pydantic_core import from_json

from blackboard.model.names import spaced, subject_key
from blackboard.model.patterns import escape, literal, literal_parts, matcher, matches_subject
from blackboard.model.topics.sections import Section
from blackboard.model.values import TOPIC_ID_CHARS
from namespaces.board_store import BoardStore
from namespaces.redis.keys import starting_with
from namespaces.redis.scripts import Script
from namespaces.stores import names

_FIND = Script("findings/find_subjects")
_CHANGES_PER_SECTION = 2**48
_PAGE_SIZE = 2000

WITH_FINDINGS = (Section.CONFLICT, Section.PROMOTED, Section.LEAD, Section.RULED_OUT)


class Listed(NamedTuple):
    ids: list[str]
    """The first of them: by section, and then the last changed first."""
    total: int


def listed_form(subject: str) -> str:
    """`w` and the key of a subject in words, or `x` and any other subject."""
    key = subject_key(subject)
    return subject and (f"x{subject}" if key is None else f"w{key}")


async def _listed_patterns(board: BoardStore, pattern: str) -> list[str]:
    """Patterns of listed forms. Together they match what `Aliases.matches` does, each once."""
    if (name := literal(pattern)) is not None:
        return [escape(listed_form((await names.lookup(board, [name])).stored("subject", name)))]
    aliases = await names.aliases(board)
    joined = {
        aliases.target("subject", each.name)
        for each in aliases
        if each.kind == "subject" and matches_subject(pattern, each.name)
    }
    others = [
        escape(listed_form(name)) for name in sorted(joined) if not matches_subject(pattern, name)
    ]
    return [f"w{spaced(pattern)}", f"x{pattern}", *others]


async def last_change(board: BoardStore) -> int | None:
    """The number of the controller's last commit, or None while it is listing stored topics."""
    (commits, cursor), work = await asyncio.gather(
        board.read("HMGET", "meta", "commits", "cursor"),
        board.read("HGET", "corroboration", "agenda"),
    )
    is_listing = int(cursor or 0) and from_json(work or b"{}").get("listing", "") is not None
    return None if is_listing else int(commits or 0)


async def changed(board: BoardStore, sections: Sequence[Section], since: int, limit: int) -> Listed:
    """The topics of these sections that a commit after `since` has changed."""
    ids: list[str] = []
    total = 0
    for section in sections:
        start = section * _CHANGES_PER_SECTION
        low, high = start + since + 1, start + _CHANGES_PER_SECTION - 1
        total += (count := await board.read("ZCOUNT", "topic_changes", low, high))
        if count and len(ids) < limit:
            page = "LIMIT", 0, limit - len(ids)
            found = await board.read("ZREVRANGEBYSCORE", "topic_changes", high, low, *page)
            ids += map(bytes.decode, found)
    return Listed(list(dict.fromkeys(ids)), total)


async def changes_of(board: BoardStore, ids: Sequence[str]) -> dict[str, int]:
    """The number of the commit that last changed each of these topics."""
    scores = await board.read("ZMSCORE", "topic_changes", *ids) if ids else []
    pairs = zip(ids, scores, strict=True)
    return {id: int(float(score)) % _CHANGES_PER_SECTION for id, score in pairs if score}


async def of_subjects(board: BoardStore, pattern: str, since: int, limit: int) -> Listed:
    """Like `changed`, for the subjects that match. It reads those that start as the pattern does.

    If more than `limit` match, the last changed are chosen from the first subjects in order.
    """
    ids: list[str] = []
    total = 0
    for section, listed in product(WITH_FINDINGS, await _listed_patterns(board, pattern)):
        start, *rest = literal_parts(listed)
        all_match, is_match = rest in ([], [""]) and not since, matcher(listed)
        needed = max([*rest[:-1], rest[-1] + "\0"], key=len) if rest else ""
        low, high = starting_with(f"{section:d}{start}" + ("" if rest else "\0"))
        if all_match:
            total += await board.read("ZLEXCOUNT", "topic_subjects", low, high)
        found: dict[str, int] = {}
        while (has_room := len(ids) + len(found) < limit) or not all_match:
            size = min(limit - len(ids) - len(found), _PAGE_SIZE) if all_match else _PAGE_SIZE
            last, *rows = from_json(await board.run(_FIND, low, high, size, needed, since))
            own = {
                m[-TOPIC_ID_CHARS:]: at for m, at in rows if is_match(m[1 : -TOPIC_ID_CHARS - 1])
            }
            found |= own if has_room else {}
            total += 0 if all_match else len(own)
            if not last:
                break
            low = b"(" + last.encode()
        ids += sorted(found, key=found.__getitem__, reverse=True)
    return Listed(list(dict.fromkeys(ids))[:limit], total)
