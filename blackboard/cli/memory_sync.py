"""Updates a board's memories to match files."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import anyio

from blackboard.cli import output
from blackboard.cli.files.memories import files_in, key_prefix, read_memories
from blackboard.cli.files.text import display_name
from blackboard.cli.progress import progress
from blackboard.client.board import Board
from blackboard.model.errors import BlackboardError, InvalidInput
from blackboard.model.memories import Memory
from blackboard.model.operations.memories import NewMemory

_BATCH_SIZE = 500
_COMPARED_FIELDS = {"text", "title", "kind", "entities", "relations", "evidence", "thread"}


async def sync_files(
    board: Board,
    paths: Sequence[Path],
    defaults: dict[str, Any],
    encoding: str | None,
    as_json: bool,
) -> None:
    """Reads and checks every file before it writes anything."""
    files = list({file.resolve(): file for path in paths for file in files_in(path)}.values())
    by_file = {file: list(_validated_memories(board, file, defaults, encoding)) for file in files}
    parsed = [new for found in by_file.values() for new in found]
    for file in (file for file, found in by_file.items() if not found):
        output.notice(f"{display_name(file)} is empty, so its memories were left unchanged.")
    own_namespace = defaults.get("namespace", board.source)
    stored = {
        _identity(memory): memory
        for namespace in {own_namespace} | {new.namespace or own_namespace for new in parsed}
        async for memory in board.memories(namespace=namespace)
    }
    changed = [new for new in parsed if not _is_unchanged(new, stored.pop(_identity(new), None))]
    with progress("Remembering", len(changed)) as report:
        for start in range(0, len(changed), _BATCH_SIZE):
            batch = changed[start : start + _BATCH_SIZE]
            for memory in await board.remember_many(map(dict, batch)):
                if as_json:
                    output.json_line(memory)
            report(start + len(batch))
    prefixes = {key_prefix(file) for file, found in by_file.items() if found and str(file) != "-"}
    stale = [
        memory.id
        for (namespace, key), memory in stored.items()
        if namespace == own_namespace and key and key.rstrip("0123456789") in prefixes
    ]
    await _forget_concurrently(board, stale)
    if not as_json:
        parts = [f"Remembered {output.count(len(changed), 'memory', 'memories')}"]
        parts += [f"{len(parsed) - len(changed):,} unchanged"] * (len(changed) < len(parsed))
        parts += [f"forgot {len(stale):,} that the files no longer have"] * bool(stale)
        output.line("; ".join(parts), ".")


async def _forget_concurrently(board: Board, ids: list[str]) -> None:
    """Concurrent calls share one rewrite of Redis's files."""
    try:
        async with anyio.create_task_group() as tasks:
            for id in ids:
                tasks.start_soon(partial(board.forget, id=id))
    except* BlackboardError as errors:
        raise errors.exceptions[0] from None


def _validated_memories(
    board: Board, file: Path, defaults: dict[str, Any], encoding: str | None
) -> Iterator[NewMemory]:
    limits = board._connection.welcome.limits
    for number, (line, fields) in enumerate(read_memories(file, encoding), 1):
        merged = {"namespace": board.source, **defaults}
        if str(file) != "-":
            merged["key"] = f"{key_prefix(file)}{number}"
        for name, value in fields.items():
            if isinstance(value, list) and name in ("entities", "relations", "evidence"):
                merged[name] = [*value, *defaults.get(name, ())]
            elif value is not None:
                merged[name] = value
        try:
            new = NewMemory.parse(merged, limits)
            new.reject_credentials(board.source)
        except InvalidInput as error:
            message = f"{display_name(file)}, line {line}: {error.message} Nothing was written."
            raise type(error)(message, line=line, **error.details) from None
        yield new


def _identity(memory: NewMemory | Memory) -> tuple[str | None, str | None]:
    return memory.namespace, memory.key


def _is_unchanged(new: NewMemory, stored: Memory | None) -> bool:
    return (
        stored is not None
        and new.key is not None
        and new.ttl is None is stored.ttl
        and new.observed_at in (None, stored.observed_at)
        and new.model_dump(include=_COMPARED_FIELDS) == stored.model_dump(include=_COMPARED_FIELDS)
    )
