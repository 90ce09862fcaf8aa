"""Which controller has which board. Each works it out alone, and all come to the same answer."""

from collections.abc import Collection
from hashlib import blake2b


def assigned_boards(own: str, controllers: Collection[str], boards: Collection[str]) -> set[str]:
    """Each board goes to the controller that it ranks highest, of those that have room.

    So none has more than an even share, and few boards move when a controller comes or goes.
    """
    if len(controllers) <= 1:
        return set(boards)
    room = dict.fromkeys(controllers, -(-len(boards) // len(controllers)))
    share = set()
    for board in sorted(boards):
        _, chosen = max((_rank(board, each), each) for each, left in room.items() if left)
        room[chosen] -= 1
        if chosen == own:
            share.add(board)
    return share


def _rank(board: str, controller: str) -> bytes:
    return blake2b(f"{controller} {board}".encode(), digest_size=8).digest()
