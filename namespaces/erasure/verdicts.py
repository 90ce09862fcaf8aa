"""Erases judges' verdicts on values that are erased, and those of a judge that is forgotten."""

from blackboard.model.values import attribute_id, value_key
from namespaces.erasure.erasure import Erasure
from namespaces.erasure.observations import selected_observations
from namespaces.stores import verdicts
from namespaces.stores.verdicts import StoredVerdict


async def erase_verdicts(erasure: Erasure) -> None:
    """Runs before the observations are erased, since they tell which values go."""
    if erasure.dry_run or not await erasure.board.read("EXISTS", "verdicts"):
        return
    erased = {
        (attribute_id(stored.attribute), value_key(stored.value))
        async for page in selected_observations(erasure)
        for stored in page
    }
    is_of_source = erasure.tombstone.subject is None and erasure.is_board_wide

    def must_go(verdict: StoredVerdict) -> bool:
        if is_of_source and verdict.judge and erasure.selects_owned(verdict.judge):
            return True
        return any((verdict.attribute, key) in erased for key in verdict.keys)

    await verdicts.delete(erasure.board, must_go)
