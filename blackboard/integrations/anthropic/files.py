"""Files under /memories as memories, keyed by path. A directory exists while it has a file."""

import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from itertools import accumulate
from typing import Any
from urllib.parse import unquote

from blackboard import Board, InvalidInput, Memory, NotFound, VersionMismatch, WrongState
from blackboard.model.values import normalize_unicode

ROOT = "/memories"

_CONTEXT_LINES = 2
_MAX_DEPTH = 2
_MAX_VIEW_CHARS = 16_000
"""Claude is told that a view is cut at this length."""
_NOTE_CHARS = 300
_MAX_LINE_CHARS = 15_000


def normalize_path(path: str) -> str:
    """Rejects paths outside the root. No disk is touched, but an export may be unpacked to one."""
    parts = [part for part in path.split("/") if part not in ("", ".")]
    decoded = path
    while (unescaped := normalize_unicode("NFKC", unquote(decoded))) != decoded:
        decoded = unescaped
    if (
        not path.startswith("/")
        or parts[:1] != [ROOT[1:]]
        or ".." in re.split(r"[/\\]", decoded)
        or re.search(r"[\x00-\x1f\\]", decoded)
    ):
        raise InvalidInput(
            f"The path {path[:200]!r} is not inside {ROOT}. Start it with {ROOT}/, and use no "
            '"..", backslash or control character.'
        )
    return "/" + "/".join(parts)


def _content(memory: Memory) -> str:
    evidence = memory.evidence[0] if memory.evidence else None
    return evidence.get("blank", memory.text) if isinstance(evidence, dict) else memory.text


def _lines(content: str) -> list[str]:
    """Lines with their ends. One that no view could hold counts as several, so it can be paged."""
    lines = [line + "\n" for line in content.split("\n")]
    lines[-1] = lines[-1][:-1]
    size = _MAX_LINE_CHARS
    return [line[at : at + size] for line in lines for at in range(0, len(line) or 1, size)]


def _line_at(content: str, position: int) -> int:
    return len(_lines(content[:position]))


def _fit(rows: list[str]) -> tuple[list[str], int]:
    """Returns the heading and the rows that fit in a view, and how many are left out."""
    ends = accumulate(len(row) + 1 for row in rows)
    count = max(2, sum(end <= _MAX_VIEW_CHARS - _NOTE_CHARS for end in ends))
    return rows[:count], len(rows[count:])


def _numbered(heading: str, lines: list[str], first: int, last: int) -> str:
    last = min(last, len(lines))
    wanted = enumerate(lines[first - 1 : min(last, first + _MAX_VIEW_CHARS)], first)
    shown, _ = _fit([heading, *(f"{n:>6}\t" + line.removesuffix("\n") for n, line in wanted)])
    if (following := first + len(shown) - 1) <= last:
        shown.append(
            f"[Truncated. The file has {len(lines)} lines. "
            f"To read on, view it with view_range [{following}, {last}].]"
        )
    return "\n".join(shown)


def _not_found(path: str) -> NotFound:
    return NotFound(f"The path {path} does not exist. View {ROOT} to see what does.")


class MemoryFiles:
    """One method for each of the tool's commands. Each returns the text that the model reads."""

    def __init__(self, board: Board, namespace: str) -> None:
        self._board = board
        self._namespace = namespace

    async def _files(self) -> dict[str, Memory]:
        found = self._board.memories(namespace=self._namespace)
        return {m.key: m async for m in found if m.key and m.key.startswith(ROOT + "/")}

    def _memory_fields(self, path: str, content: str, version: int) -> dict[str, Any]:
        # A memory's text cannot be blank.
        text, evidence = (content, []) if content.strip() else ("(empty)", [{"blank": content}])
        address = {"namespace": self._namespace, "key": path, "if_version": version}
        return {"text": text, "evidence": evidence, **address}

    async def view(self, path: str, view_range: list[int] | None = None) -> str:
        path = normalize_path(path)
        if (file := await self._board.memory(path, namespace=self._namespace)) is None:
            return _listing(path, await self._files())
        lines = _lines(_content(file))
        first, last = view_range if view_range and len(view_range) == 2 else (1, -1)
        first, last = max(first, 1), len(lines) if last == -1 else last
        if first > min(last, len(lines)) or len(view_range or ()) not in (0, 2):
            raise InvalidInput(f"view_range must be [first, last], from 1 to {len(lines)}.")
        return _numbered(f"Here's the content of {path} with line numbers:", lines, first, last)

    async def create(self, path: str, file_text: str) -> str:
        _require_free(path := normalize_path(path), await self._files())
        try:
            await self._board.remember(**self._memory_fields(path, file_text, 0))
        except VersionMismatch:
            raise _already_exists(path) from None
        return f"File created successfully at: {path}"

    async def _edit(self, path: str, change: Callable[[str], str]) -> tuple[str, str]:
        """Returns the content before and after the change. Retries after a concurrent write."""
        while True:
            if (file := await self._board.memory(path, namespace=self._namespace)) is None:
                raise _not_found(path)
            changed = change(_content(file))
            with suppress(VersionMismatch):
                await self._board.remember(**self._memory_fields(path, changed, file.version))
                return _content(file), changed

    async def str_replace(self, path: str, old_str: str, new_str: str = "") -> str:
        def replaced(content: str) -> str:
            first = content.find(old_str)
            if first < 0:
                raise InvalidInput(
                    f"No replacement was performed: old_str did not appear verbatim in {path}."
                )
            if (second := content.find(old_str, first + 1)) >= 0:
                lines = " and ".join(str(_line_at(content, at)) for at in (first, second))
                raise InvalidInput(
                    f"No replacement was performed. Multiple occurrences of old_str, in lines "
                    f"{lines}. Give more of the text around it, so that it is unique."
                )
            return content.replace(old_str, new_str)

        before, after = await self._edit(normalize_path(path), replaced)
        start = before.find(old_str)
        first, last = _line_at(after, start), _line_at(after, start + len(new_str))
        heading = "The memory file has been edited. The change, with line numbers:"
        # A long line before the change must not crowd it out.
        lines = _lines(after)
        is_short = (
            sum(map(len, lines[max(first - 1 - _CONTEXT_LINES, 0) : first])) < _MAX_LINE_CHARS
        )
        first = max(first - _CONTEXT_LINES, 1) if is_short else first
        return _numbered(heading, lines, first, last + _CONTEXT_LINES)

    async def insert(self, path: str, insert_line: int, insert_text: str) -> str:
        def inserted(content: str) -> str:
            lines = _lines(content.removesuffix("\n") + "\n")[:-1] if content else []
            if not 0 <= insert_line <= len(lines):
                raise InvalidInput(f"insert_line must be from 0 to {len(lines)}.")
            before, after = "".join(lines[:insert_line]), "".join(lines[insert_line:])
            before += "\n" if before and not before.endswith("\n") else ""
            return before + insert_text.removesuffix("\n") + "\n" + after

        await self._edit(normalize_path(path), inserted)
        return f"The file {path} has been edited."

    async def delete(self, path: str) -> str:
        await self._erase(_at_or_under(_below_root(path), await self._files()))
        return f"Successfully deleted {path}"

    async def rename(self, old_path: str, new_path: str) -> str:
        old, new = _below_root(old_path), normalize_path(new_path)
        files = await self._files()
        moved = _at_or_under(old, files)
        _require_free(new, files)
        if new.startswith(old + "/"):
            raise InvalidInput(f"{old} cannot be moved into itself.")
        # The copies come first, so that a crash in between loses nothing.
        await self._board.remember_many(
            self._memory_fields(new + path.removeprefix(old), _content(file), 0)
            for path, file in moved.items()
        )
        await self._erase(moved)
        return f"Successfully renamed {old_path} to {new_path}"

    async def clear(self) -> str:
        await self._erase(await self._files())
        return "All memory cleared"

    async def _erase(self, files: dict[str, Memory]) -> None:
        for path in files:
            await self._board.forget(key=path, namespace=self._namespace, wait=False)


def _below_root(path: str) -> str:
    if (path := normalize_path(path)) == ROOT:
        raise InvalidInput(f"{ROOT} itself cannot be deleted or renamed. Name what is in it.")
    return path


def _at_or_under(path: str, files: dict[str, Memory]) -> dict[str, Memory]:
    found = {name: file for name, file in files.items() if (name + "/").startswith(path + "/")}
    if not found and path != ROOT:
        raise _not_found(path)
    return found


def _already_exists(path: str) -> WrongState:
    return WrongState(f"The path {path} already exists. Edit it, delete it, or choose another.")


def _require_free(path: str, files: dict[str, Memory]) -> None:
    if path == ROOT or any((name + "/").startswith(path + "/") for name in files):
        raise _already_exists(path)
    if file := next((name for name in files if path.startswith(name + "/")), None):
        raise WrongState(f"{file} is a file, so nothing can be put under it.")


def _listing(path: str, files: dict[str, Memory]) -> str:
    sizes = Counter({path: 0})
    for name, file in _at_or_under(path, files).items():
        parts, size = name.removeprefix(path).split("/"), len(_content(file).encode())
        sizes[path] += size
        for end in range(2, min(len(parts), _MAX_DEPTH + 1) + 1):
            if parts[end - 1].startswith("."):
                break
            sizes[path + "/".join(parts[:end]) + ("/" if end < len(parts) else "")] += size
    rows = (
        f"{size}B\t{name}" if size < 1024 else f"{size / 1024:.1f}K\t{name}"
        for name, size in sorted(sizes.items())
    )
    heading = f"Files and directories up to {_MAX_DEPTH} levels deep in {path}, without hidden:"
    shown, left_out = _fit([heading, *rows])
    note = [f"[{left_out:,} more are not shown. View a directory for its own files.]"]
    return "\n".join(shown + note if left_out else shown)
