"""Key names. All keys of a board share one hash tag, so that a script can touch them together."""

from urllib.parse import quote

FORMAT = 1
"""The version of what a board stores. Every board records it, and every script checks it."""

BOARDS = "bb:{boards}"
TOKENS = "bb:{tokens}"
NOTIFICATIONS = "bb:notices"


def board_prefix(board: str) -> str:
    """Percent-encoding leaves no brace, colon or space, so no two boards' keys collide."""
    return f"bb:{{b:{quote(board, safe='')}}}:"


def padded(number: int) -> str:
    """Formats a number to sort as text in a lexicographic index. `int(text, 16)` parses it."""
    return f"{number:012x}"


def starting_with(prefix: str) -> tuple[bytes, bytes]:
    """Returns the range of a lexicographic index's members that start with `prefix`."""
    start = prefix.encode()
    return b"[" + start, b"(" + start + b"\xff"
