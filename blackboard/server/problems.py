"""Says in words what the controller has set aside on a board, or waits for."""

from blackboard.model.rights import SHARED, Rights
from blackboard.model.set_aside import BoardPart
from namespaces.board_store import BoardStore
from namespaces.stores import observations, set_aside, topics
from namespaces.stores.boards import Progress
from namespaces.stores.set_aside import Failure

_MAX_LISTED = 10
_SEE_LOG = " The server's log has the cause."


def waits_for_space(progress: Progress) -> bool:
    return bool(progress.undispatched) and not progress.busy


async def problems_of(board: BoardStore, progress: Progress, rights: Rights) -> list[str]:
    problems = []
    if waits_for_space(progress):
        problems.append(
            f"The board is full, so the tasks of its last {progress.undispatched:,} events wait. "
            "Forget or delete what is not needed, or raise limits.board_bytes."
        )
    failures = await set_aside.load(board) if progress.set_aside else {}
    # A trigger that runs again has still missed events.
    parts = sorted(
        p for p, failure in failures.items() if p.kind == "trigger" or not failure.resumed
    )
    problems += [
        await _describe(board, part, failures[part], rights) for part in parts[:_MAX_LISTED]
    ]
    if more := len(parts[_MAX_LISTED:]):
        problems.append(f"{more:,} more are set aside.")
    return problems


async def _describe(board: BoardStore, part: BoardPart, failure: Failure, rights: Rights) -> str:
    error = failure.error
    match part.kind:
        case "board":
            text = f"{part.id} keeps failing on this board with {error}, and is retried."
        case "topic":
            text = (
                f"{await _topic_name(board, part.id, rights)} is set aside, since the "
                f"controller fails on it with {error}. Its findings are out of date until a retry "
                "succeeds; retracting its newest observation may help."
            )
        case "trigger" if failure.resumed:
            text = (
                f"The trigger {failure.name} failed with {error} and runs again, but may have "
                f"missed events after seq {failure.seq}."
            )
        case "trigger":
            text = (
                f"The trigger {failure.name} is set aside, since the controller fails on it with "
                f"{error}. It misses events until a retry succeeds, or until it is changed."
            )
        case "event":
            text = f"Event {part.id} is set aside and woke no agent: reading it fails with {error}."
        case "gap":
            return (
                f"Retention deleted events from seq {part.id} on while the board was full, so "
                "they woke no agent."
            )
        case "timer":
            text = f'A timer of the kind "{part.id}" is set aside, since it fails with {error}.'
        case "job":
            text = f"The controller has set aside {part.id}, which fails with {error}."
    return text + _SEE_LOG


async def _topic_name(board: BoardStore, id: str, rights: Rights) -> str:
    if rights.may_read(SHARED) and (seq := await topics.any_observation(board, id)):
        for stored in (await observations.fetch(board, [seq])).values():
            return f'The topic "{stored.attribute}" of "{stored.subject}"'
    return "A topic"
