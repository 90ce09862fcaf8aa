"""What the controller has set aside because it fails on it.

`set_aside` maps "<kind> <id>" to a `Failure` as JSON. A timer of that name is due when the part is
to be tried again, or else when the record is to be dropped.

| Kind | Its id | Meanwhile |
|---|---|---|
| `topic` | the topic's id | its observations are stored, and weighed when it is tried again |
| `trigger` | the trigger's key | it misses events |
| `event` | its seq | it wakes no agent, and is not tried again |
| `gap` | the first seq that retention deleted before its tasks were created | as for `event` |
| `timer` | a kind of timer | the timers that fail are put off |
| `job` | background work, in words | it is not done |
| `board` | "The controller" or "Retention" | all of that waits, and is retried |
"""

from blackboard.model.record import Frozen
from blackboard.model.set_aside import BoardPart
from namespaces.board_store import BoardStore
from namespaces.redis.scripts import Script

_ADD = Script("controller/set_aside")
_REPORT = Script("controller/report_failure")

KEY = TIMER = "set_aside"
KEEP_MICROS = 86_400 * 1_000_000
"""How long a record stays once its part is running again."""


class Failure(Frozen):
    error: str
    """The error's type. Its text may quote a caller's value."""
    name: str = ""
    """For a trigger: its agent and its handler."""
    seq: int = 0
    """The controller had come this far when the part first failed."""
    failures: int = 1
    resumed: bool = False


async def load(board: BoardStore) -> dict[BoardPart, Failure]:
    return {
        BoardPart.of(field.decode()): Failure.model_validate_json(stored)
        async for page in board.scan("HSCAN", KEY)
        for field, stored in page.items()
    }


async def add(board: BoardStore, part: BoardPart, error: str, name: str, timer: str | None) -> None:
    """`timer` is the id of a due timer to put off. Raises `LimitExceeded` past 1,000 parts."""
    optional = () if timer is None else (part.id, timer)
    await board.run(_ADD, part.field, error, name, 0 if part.is_retried else KEEP_MICROS, *optional)


async def report(board: BoardStore, job: str, error: str | None) -> None:
    """Records that a whole job of the board fails, or with None that it no longer does."""
    stored = "" if error is None else Failure(error=error).model_dump_json()
    await board.run(_REPORT, BoardPart("board", job).field, stored)
