"""Refers to one item of a set, which is stored only as part of its source's list.

An item's ref can stand wherever a record's seq does: in a vote, in a finding, in a fetch.
"""

_INDEX_BITS = 12
_ITEM = 1 << 62

MAX_ITEMS = (1 << _INDEX_BITS) - 1
"""In one list, whatever the server's limits."""


def item_ref(seq: int, index: int) -> int:
    return _ITEM | seq << _INDEX_BITS | index


def record_seq(ref: int) -> int:
    """The seq of the record that holds what a ref or a seq refers to."""
    return (ref ^ _ITEM) >> _INDEX_BITS if ref & _ITEM else ref


def item_index(ref: int) -> int | None:
    return ref & MAX_ITEMS if ref & _ITEM else None
