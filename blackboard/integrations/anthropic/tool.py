"""The SDK's two memory tool classes. Each command is the method of `Files` with its name."""

from typing import Any

from anthropic.lib.tools import ToolError
from anthropic.tools.memory import BetaAbstractMemoryTool, BetaAsyncAbstractMemoryTool
from anthropic.types.beta import BetaCacheControlEphemeralParam
from pydantic import ValidationError

from blackboard import BlackboardError, Board
from blackboard.integrations.anthropic.files import Files
from blackboard.integrations.shared_connection import Connected, SharedConnection, Work
from blackboard.model.operations.base import input_error


class _OnBoard(Connected):
    def __init__(
        self,
        board: str = "default",
        *,
        name: str | None = None,
        url: str | None = None,
        token: str | None = None,
        namespace: str | None = None,
        cache_control: BetaCacheControlEphemeralParam | None = None,
    ) -> None:
        options: dict[str, Any] = {"cache_control": cache_control}
        super().__init__(**options)
        self._board = SharedConnection(board, name, url, token)
        self._namespace = namespace

    def _work(self, command: Any) -> Work[str]:
        """Carries out a command; None clears everything."""

        async def on(board: Board) -> str:
            files = Files(board, self._namespace or f"private/{board.source}/memories")
            try:
                if command is None:
                    return await files.clear()
                answer: str = await getattr(files, command.command)(**_arguments(command))
            except BlackboardError as error:
                raise ToolError(str(error)) from error
            return answer

        return on


def _arguments(command: Any) -> dict[str, Any]:
    """The SDK builds a command from what the model wrote, without checking it."""
    kind = type(command)
    given = {n: v for n in kind.model_fields if (v := getattr(command, n, None)) is not None}
    if command.command == "str_replace":
        given.setdefault("new_str", "")
    try:
        fields: dict[str, Any] = kind.model_validate(given).model_dump(exclude={"command"})
    except ValidationError as error:
        raise input_error(error) from None
    return fields


class BlackboardMemoryTool(_OnBoard, BetaAbstractMemoryTool):
    """Claude's memory tool, for the tool runner of `Anthropic`.

    `board`, `name`, `url` and `token` are as for `connect`. Each file is a memory in `namespace`,
    by default `private/NAME/memories`. A command that fails raises `ToolError`, which the runner
    shows to the model.
    """

    def _carry_out(self, command: Any) -> str:
        return self._board.run(self._work(command))

    view = create = str_replace = insert = delete = rename = _carry_out

    def clear_all_memory(self) -> str:
        return self._carry_out(None)


class AsyncBlackboardMemoryTool(_OnBoard, BetaAsyncAbstractMemoryTool):
    """`BlackboardMemoryTool`, for the tool runner of `AsyncAnthropic`."""

    async def _carry_out(self, command: Any) -> str:
        return await self._board.arun(self._work(command))

    view = create = str_replace = insert = delete = rename = _carry_out

    async def clear_all_memory(self) -> str:
        return await self._carry_out(None)
