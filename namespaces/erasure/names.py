"""Erases aliases and stored spellings. It runs once the records that had the names are gone."""

from blackboard.model.aliases import NameAlias
from blackboard.model.record import to_micros
from namespaces.erasure.erasure import Erasure
from namespaces.erasure.subjects import Subject
from namespaces.stores import aliases, names


async def erase_names(erasure: Erasure) -> None:
    board, tombstone = erasure.board, erasure.tombstone
    if erasure.dry_run or (tombstone.records is not None and not erasure.counts["observations"]):
        return
    subject = tombstone.subject
    if subject and erasure.is_operator and erasure.is_board_wide and tombstone.source is None:
        for alias in await names.aliases(board):
            if to_micros(alias.time) <= erasure.until and _names(erasure, subject, alias):
                await _remove(erasure, alias)
    await names.drop_unused(board)


def _names(erasure: Erasure, subject: Subject, alias: NameAlias) -> bool:
    is_in = subject.is_in if alias.kind == "subject" else subject.is_in_attribute
    if erasure.tombstone.mentions and any(map(is_in, [alias.name, alias.into])):
        return True
    return alias.kind == "subject" and (subject.names(alias.name) or subject.names(alias.into))


async def _remove(erasure: Erasure, alias: NameAlias) -> None:
    board, kind, name = erasure.board, alias.kind, alias.name
    while (known := await names.lookup(board)).aliases.get(kind, name):
        await aliases.remove(board, erasure.header, known, kind, name)
