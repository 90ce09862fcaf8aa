"""Handles a gateway's requests to the indexing process."""

import asyncio
import logging
import time
from dataclasses import replace
from typing import Any

from anyio.abc import TaskGroup

from blackboard.model.errors import BlackboardError, InternalError, SetupError
from blackboard.model.fields import MAX_SEQ
from blackboard.model.memories import MemoryStatus, memory_seq
from blackboard.model.rights import SHARED
from blackboard.model.settings import RecallSettings
from blackboard.model.time_zones import zone_of
from blackboard.recall.columns import Floats
from blackboard.recall.entry import Query, SearchMatch
from blackboard.recall.feedback import FeedbackVote, digest
from blackboard.recall.findings import UNCONFIRMED
from blackboard.recall.service.embedding_model import EmbeddingModel
from blackboard.recall.service.follower import BoardFollower
from blackboard.recall.service.messages import IndexReply, IndexRequest
from blackboard.recall.vectors import pack
from namespaces.board_store import BoardStore
from namespaces.redis.client import RedisClient

logger = logging.getLogger("blackboard.recall")

_MAX_AWAITED_FINDINGS = 100


class IndexRequestHandler:
    def __init__(self, redis: RedisClient, settings: RecallSettings, tasks: TaskGroup) -> None:
        self._redis, self._settings, self._tasks = redis, settings, tasks
        self._model = EmbeddingModel(settings)
        self._followers: dict[str, BoardFollower] = {}
        tasks.start_soon(self._model.load)

    async def handle(self, request: IndexRequest) -> IndexReply:
        try:
            return IndexReply(number=request.number, result=await self._execute(request))
        except BlackboardError as error:
            return IndexReply(number=request.number, error=(error.code, error.message))
        except Exception:
            logger.exception("The index failed to %s", request.work)
            message = "The search index failed. The server's log has the cause."
            return IndexReply(number=request.number, error=(InternalError.code, message))

    async def _execute(self, request: IndexRequest) -> Any:
        if request.mode not in ("text", "graph"):
            await self._model.wait_loaded()
        if request.work == "vote":
            return await self._vote(request)
        follower = self._follower(request.board)
        if request.work == "follow":
            return None
        caught_up = follower.catch_up(
            request.rights.name,
            findings=request.wants_findings,
            past=request.at is not None,
            unconfirmed=request.unconfirmed,
        )
        if request.work == "search":
            _, vector = await asyncio.gather(caught_up, self._embed(request))
            return await self._search(follower, request, vector)
        await caught_up
        query = self._query(follower, request)
        if request.work == "context":
            return await self._context(follower, request)
        if request.work == "links":
            index = follower.index
            return index.count_shared_entities(query), index.stats(query).votes
        return self._status(follower, query)

    def _follower(self, board: str) -> BoardFollower:
        if board not in self._followers:
            self._followers[board] = BoardFollower(BoardStore(self._redis, board), self._model)
            self._tasks.start_soon(self._follow, board)
        self._followers[board].last_used = time.monotonic()
        return self._followers[board]

    async def _follow(self, board: str) -> None:
        await self._followers[board].follow()
        del self._followers[board]

    def _query(self, follower: BoardFollower, request: IndexRequest) -> Query:
        def may_read(namespace: str) -> bool:
            if namespace == UNCONFIRMED:
                return request.wants_findings and (request.unconfirmed or request.at is not None)
            if namespace == SHARED and request.work == "context":
                return request.wants_findings
            return request.namespace in (None, namespace) and request.rights.may_read(namespace)

        return Query(
            request.query,
            k=request.k,
            mode=request.mode,
            kind=request.kind,
            may_read=may_read,
            at_seq=request.at,
            now=follower.now,
            zone=zone_of(request.tz),
        )

    async def _embed(self, request: IndexRequest) -> Floats | None:
        is_wanted = request.mode in ("auto", "vector") and self._model.embedder is not None
        return await self._model.embed_query(request.query) if is_wanted else None

    async def _search(
        self, follower: BoardFollower, request: IndexRequest, vector: Floats | None
    ) -> list[SearchMatch]:
        query, embedder = self._query(follower, request), self._model.embedder
        if request.mode in ("auto", "vector") and embedder is not None:
            await follower.backlog.wait_for(request.rights.name, self._settings.wait)
            # A finding may follow from the caller's own observation.
            if follower.backlog.length(SHARED) <= _MAX_AWAITED_FINDINGS:
                await follower.backlog.wait_for(SHARED, self._settings.wait)
            query = replace(query, vector=vector, model=embedder.fingerprint)
        if request.mode == "vector" and query.vector is None:
            raise SetupError(f'mode="vector" needs an embedding model. {self._model.note}')
        return follower.index.search(query)

    async def _context(
        self, follower: BoardFollower, request: IndexRequest
    ) -> tuple[list[str], int, int]:
        """The first ids in scope, how many there are in all, and the newest memory's seq."""
        # Read first: a memory that is indexed during the search then comes again, and is not lost.
        ids, total = follower.index.newest(self._query(follower, request), request.after)
        newest = (memory_seq(ids[0]) or 0) if ids else 0
        if request.query:
            matches = await self._search(follower, request, await self._embed(request))
            found = (match.id for match in matches)
            ids = [id for id in found if (memory_seq(id) or MAX_SEQ) > request.after]
            total = len(ids)
        return ids, total, newest

    async def _vote(self, request: IndexRequest) -> str:
        vote, embedder = FeedbackVote(request.helpful, digest(request.query)), self._model.embedder
        if embedder and (vector := await self._model.embed_query(request.query)) is not None:
            vote = replace(vote, vector=pack(vector), model=embedder.fingerprint)
        return vote.encode()

    def _status(self, follower: BoardFollower, query: Query) -> MemoryStatus:
        may_read, embedder = query.may_read or bool, self._model.embedder
        memories = replace(query, may_read=lambda name: name != SHARED and may_read(name))
        counts = follower.index.stats(memories)
        return MemoryStatus(
            memories=counts.entries,
            model=embedder.name if embedder else None,
            unembedded=counts.unembedded if embedder else 0,
            note=self._model.note,
        )
