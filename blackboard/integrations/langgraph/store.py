"""LangGraph's long-term store."""

from collections.abc import Iterable, Sequence
from functools import partial

from langgraph.store.base import (
    BaseStore,
    GetOp,
    ListNamespacesOp,
    Op,
    PutOp,
    Result,
    SearchOp,
    TTLConfig,
)

from blackboard import Board, InvalidInput
from blackboard.integrations.langgraph.items import ItemStore
from blackboard.integrations.shared_connection import ConnectedAdapter, SharedConnection


class BlackboardStore(ConnectedAdapter, BaseStore):
    """Stores a graph's long-term items as memories. `search(query=...)` is the board's recall.

    Its methods are those of LangGraph's `BaseStore`. A batch runs in order. A value that is not
    JSON, or an unknown filter operator, raises `InvalidInput`. The store connects on first use,
    so any method may raise the errors of `connect`.

    Args:
        board: The board's name.
        name: The source to act as, as for `connect`.
        url: The server's address, as for `connect`.
        token: The access token, as for `connect`.
        namespace: The root of the items' namespaces. The default is `private/NAME/store`.
        fields: The paths in a value that are searched. The default is the whole value.
        ttl: LangGraph's expiry settings, in minutes.
    """

    supports_ttl = True

    def __init__(
        self,
        board: str = "default",
        *,
        name: str | None = None,
        url: str | None = None,
        token: str | None = None,
        namespace: str | None = None,
        fields: Sequence[str] | None = None,
        ttl: TTLConfig | None = None,
    ) -> None:
        self._connection = SharedConnection(board, name, url, token)
        self._namespace = namespace
        self._fields = [fields] if isinstance(fields, str) else fields
        self.ttl_config = ttl

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        return self._connection.run(partial(self._execute_batch, list(ops)))

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await self._connection.arun(partial(self._execute_batch, list(ops)))

    async def _execute_batch(self, ops: list[Op], board: Board) -> list[Result]:
        items = ItemStore(board, self._namespace or f"private/{board.source}/store")
        return [await self._execute(items, op) for op in ops]

    async def _execute(self, items: ItemStore, op: Op) -> Result:
        if isinstance(op, GetOp):
            return await items.get(op)
        if isinstance(op, SearchOp):
            return await items.search(op)
        if isinstance(op, ListNamespacesOp):
            return await items.namespaces(op)
        if not isinstance(op, PutOp):
            raise InvalidInput(f"A store has no operation {type(op).__name__}.", field="ops")
        await items.put(op, self._fields)
        return None
