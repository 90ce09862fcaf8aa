"""Erases the cost totals of attributes whose name has the subject."""

from namespaces.erasure.erasure import Erasure
from namespaces.stores import spending


async def erase_spending(erasure: Erasure) -> None:
    subject = erasure.mentioned
    if subject is None or erasure.dry_run or erasure.tombstone.source is not None:
        return
    if erasure.is_operator and erasure.is_board_wide:
        names = await spending.names(erasure.board, "attribute")
        erased = list(filter(subject.is_in_attribute, names))
        await spending.delete(erasure.board, "attribute", erased)
