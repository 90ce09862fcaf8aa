"""The MCP tool that reads, a page at a time, what the other tools cut short."""

import re
from contextlib import suppress
from typing import Any

from pydantic import Field

from blackboard import Board, Checkpoint, Forbidden, InvalidInput, NotFound
from blackboard.client.calls.shown import mark_shown, sides_of
from blackboard.integrations.mcp import results
from blackboard.integrations.mcp.base import Tool
from blackboard.integrations.mcp.results import ToolResult
from blackboard.model.operations.memories import ListMemories
from blackboard.model.operations.observations import ListObservations

_PAGE_CHARS = 12_000
_MEMORY_FIELDS = {"title", "evidence", "suspended"}
_OBSERVATION_FIELDS = {"source", "value", "refutes", "note", "evidence"}


class ReadTool(Tool):
    """Read in full what another tool cut short. Give id, or subject and attribute, or claim, or
    run. If it returns next_offset, pass that as offset to read on.
    """

    id: str | None = None
    """A memory's or an observation's."""
    subject: str | None = None
    attribute: str | None = None
    claim: str | None = None
    """A claim's key, for its result."""
    run: str | None = None
    """A job's name, for its checkpoint."""
    offset: int = Field(default=0, ge=0)

    async def execute(self, board: Board) -> ToolResult:
        whole = await self._load(board)
        text = whole if isinstance(whole, str) else results.as_text(whole)
        size = _PAGE_CHARS
        while not results.fits(part := text[self.offset : self.offset + size]):
            size //= 2
        end = self.offset + size
        return {"text": part} | results.compact(next_offset=end if end < len(text) else None)

    async def _load(self, board: Board) -> Any:
        if self.subject and self.attribute:
            return await _topic(board, self.subject, self.attribute)
        if self.id:
            return await _record(board, self.id)
        if self.claim:
            async for claim in board.claims(state="done"):
                if claim.key == self.claim:
                    return claim.result
            raise NotFound(f'No claim on "{self.claim}" is done. The claims tool lists them.')
        if self.run:
            if (checkpoint := await last_checkpoint(board, self.run)) is None:
                raise NotFound(f'The run "{self.run}" has no checkpoint.')
            return checkpoint.model_dump(mode="json", exclude_defaults=True)
        raise InvalidInput("Give id, or subject and attribute, or claim, or run.")


async def _topic(board: Board, subject: str, attribute: str) -> list[ToolResult]:
    fields = {"id", *_OBSERVATION_FIELDS} - {"value"}
    findings = (await board.topic(subject, attribute)).findings
    await mark_shown(board, [side for finding in findings for side in sides_of(finding)])
    return [
        {
            "value": finding.value,
            "status": finding.status,
            "observations": [
                results.compact(**each.model_dump(mode="json", include=fields))
                for each in finding.observations
            ],
        }
        for finding in findings
    ]


async def _record(board: Board, id: str) -> Any:
    """A listing's page token is the seq before its first record, and an id holds its own seq."""
    if not (match := re.fullmatch(r"(mem|obs)-([1-9][0-9]{0,13})", id)):
        raise InvalidInput(
            "id must be like mem-12 or obs-12. For a finding, give subject and attribute.",
            field="id",
        )
    start = {"page": str(int(match[2]) - 1), "limit": 1}
    if match[1] == "mem":
        for memory in (await board._call(ListMemories.of(**start, history=True))).items:
            if memory.id == id:
                rest = results.compact(**memory.model_dump(mode="json", include=_MEMORY_FIELDS))
                return f"{memory.text}\n\n{results.as_text(rest)}" if rest else memory.text
    else:
        for found in (await board._call(ListObservations.of(**start, ended=True))).items:
            if found.id == id:
                await mark_shown(board, results.values_in(found))
                return found.model_dump(mode="json", include=_OBSERVATION_FIELDS)
    raise NotFound(f"There is no {id} that you may read. It may have been erased.")


async def last_checkpoint(board: Board, run: str) -> Checkpoint | None:
    last = None
    with suppress(NotFound):
        await _require_own_run(board, run)
        async for checkpoint in board.checkpoints(run):
            last = checkpoint
    return last


async def _require_own_run(board: Board, run: str) -> None:
    """Anyone may read an open run, but a model would resume from it as if it were its own."""
    access = await board.run_access(run)
    is_agent = board._connection.welcome.role == "agent"
    if is_agent and access.owner and board.source not in (access.owner, *access.members):
        raise Forbidden(
            f'Run "{run}" belongs to "{access.owner}". Give your job another name, or '
            "have an operator share this one: blackboard runs grant RUN NAME."
        )
