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
from blackboard.integrations.langgraph.items import Items
from blackboard.integrations.shared_connection import Connected, SharedConnection


class BlackboardStore(Connected, BaseStore):
    """Keeps a graph's long-term items as memories. `search(query=...)` is the board's recall.

    `board`, `name`, `url` and `token` are as for `connect`. Items are kept under `namespace`, by
    default `private/NAME/store`. `fields` are the paths in a value that are searched; by default
    all of it. Values are JSON. A batch is carried out in order.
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
        self._board = SharedConnection(board, name, url, token)
        self._namespace = namespace
        self._fields = [fields] if isinstance(fields, str) else fields
        self.ttl_config = ttl

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        return self._board.run(partial(self._carry_out, list(ops)))

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await self._board.arun(partial(self._carry_out, list(ops)))

    async def _carry_out(self, ops: list[Op], board: Board) -> list[Result]:
        items = Items(board, self._namespace or f"private/{board.source}/store")
        return [await self._one(items, op) for op in ops]

    async def _one(self, items: Items, op: Op) -> Result:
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
