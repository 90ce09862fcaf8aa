"""Answers a gateway's orders."""

import logging
import time
from dataclasses import replace
from typing import Any

from anyio.abc import TaskGroup

from blackboard.model.errors import BlackboardError, InternalError, SetupError
from blackboard.model.memories import MemoryStatus
from blackboard.model.rights import SHARED
from blackboard.model.settings import RecallSettings
from blackboard.recall.entry import Query, SearchMatch
from blackboard.recall.feedback import Vote, digest
from blackboard.recall.service.follower import Follower
from blackboard.recall.service.messages import IndexReply, IndexRequest
from blackboard.recall.service.model import Model
from blackboard.recall.vectors import pack
from namespaces.board_store import BoardStore
from namespaces.redis.client import RedisClient

logger = logging.getLogger("blackboard.recall")

_FEW_FINDINGS = 100


class Worker:
    def __init__(self, redis: RedisClient, settings: RecallSettings, tasks: TaskGroup) -> None:
        self._redis, self._settings, self._tasks = redis, settings, tasks
        self._model = Model(settings)
        self._followers: dict[str, Follower] = {}
        tasks.start_soon(self._model.load)

    async def answer(self, order: IndexRequest) -> IndexReply:
        try:
            return IndexReply(number=order.number, result=await self._do(order))
        except BlackboardError as error:
            return IndexReply(number=order.number, error=(error.code, error.message))
        except Exception:
            logger.exception("The index failed to %s", order.work)
            message = "The search index failed. The server's log has the cause."
            return IndexReply(number=order.number, error=(InternalError.code, message))

    async def _do(self, order: IndexRequest) -> Any:
        if order.mode not in ("text", "graph"):
            await self._model.loaded()
        if order.work == "vote":
            return await self._vote(order)
        follower = self._follower(order.board)
        if order.work == "follow":
            return None
        await follower.catch_up(
            order.rights.name, findings=order.wants_findings, past=order.at is not None
        )
        if order.work == "search":
            return await self._search(follower, order)
        everything = self._query(follower, order)
        if order.work == "links":
            index = follower.index
            return index.count_shared_entities(everything), index.census(everything).votes
        return self._status(follower, everything)

    def _follower(self, board: str) -> Follower:
        if board not in self._followers:
            self._followers[board] = Follower(BoardStore(self._redis, board), self._model)
            self._tasks.start_soon(self._follow, board)
        self._followers[board].used = time.monotonic()
        return self._followers[board]

    async def _follow(self, board: str) -> None:
        await self._followers[board].follow()
        del self._followers[board]

    def _query(self, follower: Follower, order: IndexRequest) -> Query:
        def may_read(namespace: str) -> bool:
            return order.namespace in (None, namespace) and order.rights.may_read(namespace)

        return Query(
            order.query,
            k=order.k,
            mode=order.mode,
            kind=order.kind,
            may_read=may_read,
            at_seq=order.at,
            now=follower.now,
        )

    async def _search(self, follower: Follower, order: IndexRequest) -> list[SearchMatch]:
        query, embedder = self._query(follower, order), self._model.embedder
        if order.mode in ("auto", "vector") and embedder is not None:
            await follower.backlog.cleared(order.rights.name, self._settings.wait)
            # A finding may follow from the caller's own observation.
            if follower.backlog.length(SHARED) <= _FEW_FINDINGS:
                await follower.backlog.cleared(SHARED, self._settings.wait)
            vector = await self._model.embed_query(order.query)
            query = replace(query, vector=vector, model=embedder.fingerprint)
        if order.mode == "vector" and query.vector is None:
            raise SetupError(f'mode="vector" needs an embedding model. {self._model.note}')
        return follower.index.search(query)

    async def _vote(self, order: IndexRequest) -> str:
        vote, embedder = Vote(order.helpful, digest(order.query)), self._model.embedder
        if embedder and (vector := await self._model.embed_query(order.query)) is not None:
            vote = replace(vote, vector=pack(vector), model=embedder.fingerprint)
        return vote.encode()

    def _status(self, follower: Follower, everything: Query) -> MemoryStatus:
        may_read, embedder = everything.may_read or bool, self._model.embedder
        memories = replace(everything, may_read=lambda name: name != SHARED and may_read(name))
        counts = follower.index.census(memories)
        return MemoryStatus(
            memories=counts.entries,
            model=embedder.name if embedder else None,
            unembedded=counts.unembedded if embedder else 0,
            note=self._model.note,
        )
