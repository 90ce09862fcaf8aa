"""Brings a board's memories up to date with files."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import anyio

from blackboard.cli import output
from blackboard.cli.files.memories import files_in, key_prefix, read_memories
from blackboard.cli.files.text import name_of
from blackboard.cli.progress import progress
from blackboard.client.board import Board
from blackboard.model.errors import BlackboardError, InvalidInput
from blackboard.model.memories import Memory
from blackboard.model.operations.memories import NewMemory

_AT_ONCE = 500
_COMPARED = {"text", "title", "kind", "entities", "relations", "evidence", "thread"}


async def remember_files(
    board: Board, paths: Sequence[Path], given: dict[str, Any], encoding: str | None, as_json: bool
) -> None:
    """Reads and checks every file before it writes anything."""
    files = list({file.resolve(): file for path in paths for file in files_in(path)}.values())
    by_file = {file: list(_checked(board, file, given, encoding)) for file in files}
    read = [new for found in by_file.values() for new in found]
    for file in (file for file, found in by_file.items() if not found):
        output.notice(f"{name_of(file)} is empty, so nothing of it was changed.")
    own = given.get("namespace", board.source)
    held = {
        _place(memory): memory
        for namespace in {own} | {new.namespace or own for new in read}
        async for memory in board.memories(namespace=namespace)
    }
    changed = [new for new in read if not _is_held(new, held.pop(_place(new), None))]
    with progress("Remembering", len(changed)) as report:
        for start in range(0, len(changed), _AT_ONCE):
            part = changed[start : start + _AT_ONCE]
            for memory in await board.remember_many(map(dict, part)):
                if as_json:
                    output.json_line(memory)
            report(start + len(part))
    prefixes = {key_prefix(file) for file, found in by_file.items() if found and str(file) != "-"}
    gone = [
        memory.id
        for (namespace, key), memory in held.items()
        if namespace == own and key and key.rstrip("0123456789") in prefixes
    ]
    await _forget_together(board, gone)
    if not as_json:
        parts = [f"Remembered {output.count(len(changed), 'memory', 'memories')}"]
        parts += [f"{len(read) - len(changed):,} unchanged"] * (len(changed) < len(read))
        parts += [f"forgot {len(gone):,} that the files no longer have"] * bool(gone)
        output.line("; ".join(parts), ".")


async def _forget_together(board: Board, ids: list[str]) -> None:
    """Calls that are under way at once share a rewrite of Redis's files."""
    try:
        async with anyio.create_task_group() as tasks:
            for id in ids:
                tasks.start_soon(partial(board.forget, id=id))
    except* BlackboardError as errors:
        raise errors.exceptions[0] from None


def _checked(
    board: Board, file: Path, given: dict[str, Any], encoding: str | None
) -> Iterator[NewMemory]:
    limits = board._connection.welcome.limits
    for number, (line, fields) in enumerate(read_memories(file, encoding), 1):
        merged = {"namespace": board.source, **given}
        if str(file) != "-":
            merged["key"] = f"{key_prefix(file)}{number}"
        for name, value in fields.items():
            if isinstance(value, list) and name in ("entities", "relations", "evidence"):
                merged[name] = [*value, *given.get(name, ())]
            elif value is not None:
                merged[name] = value
        try:
            new = NewMemory.parse(merged, limits)
            new.refuse_credentials(board.source)
        except InvalidInput as error:
            message = f"{name_of(file)}, line {line}: {error.message} Nothing was written."
            raise type(error)(message, line=line, **error.details) from None
        yield new


def _place(memory: NewMemory | Memory) -> tuple[str | None, str | None]:
    return memory.namespace, memory.key


def _is_held(new: NewMemory, held: Memory | None) -> bool:
    return (
        held is not None
        and new.key is not None
        and new.ttl is None is held.ttl
        and new.observed_at in (None, held.observed_at)
        and new.model_dump(include=_COMPARED) == held.model_dump(include=_COMPARED)
    )
