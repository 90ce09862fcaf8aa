"""Assigns boards to controllers. Each controller computes the same assignment on its own."""

from collections.abc import Collection
from hashlib import blake2b


def assigned_boards(own_id: str, controllers: Collection[str], boards: Collection[str]) -> set[str]:
    """Returns one controller's boards, by rendezvous hashing with bounded loads.

    No controller gets more than an even share, and few boards move when one joins or leaves.
    """
    if len(controllers) <= 1:
        return set(boards)
    capacity = dict.fromkeys(controllers, -(-len(boards) // len(controllers)))
    assigned = set()
    for board in sorted(boards):
        _, chosen = max((_rank(board, each), each) for each, left in capacity.items() if left)
        capacity[chosen] -= 1
        if chosen == own_id:
            assigned.add(board)
    return assigned


def _rank(board: str, controller: str) -> bytes:
    return blake2b(f"{controller} {board}".encode(), digest_size=8).digest()
