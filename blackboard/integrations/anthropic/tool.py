"""The SDK's two memory tool classes. A command runs the `MemoryFiles` method of the same name."""

from typing import Any

from anthropic.lib.tools import ToolError
from anthropic.tools.memory import BetaAbstractMemoryTool, BetaAsyncAbstractMemoryTool
from anthropic.types.beta import BetaCacheControlEphemeralParam
from pydantic import ValidationError

from blackboard import BlackboardError, Board
from blackboard.integrations.anthropic.files import MemoryFiles
from blackboard.integrations.shared_connection import BoardCall, ConnectedAdapter, SharedConnection
from blackboard.model.operations.base import input_error


class _MemoryToolBase(ConnectedAdapter):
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
        self._connection = SharedConnection(board, name, url, token)
        self._namespace = namespace

    def _call_for(self, command: Any) -> BoardCall[str]:
        """Returns the call that executes a command, or that deletes all files if it is None."""

        async def call(board: Board) -> str:
            files = MemoryFiles(board, self._namespace or f"private/{board.source}/memories")
            try:
                if command is None:
                    return await files.clear()
                result: str = await getattr(files, command.command)(**_arguments(command))
            except BlackboardError as error:
                raise ToolError(str(error)) from error
            return result

        return call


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


class BlackboardMemoryTool(_MemoryToolBase, BetaAbstractMemoryTool):
    """Claude's memory tool, for the tool runner of `Anthropic`. Each file is a memory.

    A command returns the text for the model. One that fails raises `ToolError`, which the runner
    shows to the model. The tool connects on first use, and may then raise the errors of `connect`.

    Args:
        board: The board's name.
        name: The source to act as, as for `connect`.
        url: The server's address, as for `connect`.
        token: The access token, as for `connect`.
        namespace: Where the files are stored. The default is `private/NAME/memories`.
        cache_control: As for the SDK's own tool.
    """

    def _execute(self, command: Any) -> str:
        return self._connection.run(self._call_for(command))

    view = create = str_replace = insert = delete = rename = _execute

    def clear_all_memory(self) -> str:
        """Erases every file, with its history, and returns a confirmation."""
        return self._execute(None)


class AsyncBlackboardMemoryTool(_MemoryToolBase, BetaAsyncAbstractMemoryTool):
    """`BlackboardMemoryTool`, for the tool runner of `AsyncAnthropic`."""

    async def _execute(self, command: Any) -> str:
        return await self._connection.arun(self._call_for(command))

    view = create = str_replace = insert = delete = rename = _execute

    async def clear_all_memory(self) -> str:
        """Erases every file, with its history, and returns a confirmation."""
        return await self._execute(None)
