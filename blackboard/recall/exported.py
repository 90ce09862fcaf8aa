"""Searches the contents of an export, with no server."""

import time
from base64 import b64decode
from collections.abc import Iterable
from dataclasses import asdict, replace

from pydantic import TypeAdapter

from blackboard.model.errors import SetupError
from blackboard.model.memories import Hit, Hop
from blackboard.model.operations.archives import Recallable
from blackboard.model.operations.recall import Recall
from blackboard.model.scopes import background
from blackboard.model.settings import RecallSettings
from blackboard.model.time_zones import local_offset, zone_of
from blackboard.recall.entry import IndexEntry, Query
from blackboard.recall.feedback import FeedbackVote
from blackboard.recall.index import Index
from blackboard.recall.service.embedding_model import TAG_BYTES, EmbeddingModel
from blackboard.recall.service.messages import MAX_QUERY_CHARS


async def search(records: Iterable[Recallable], request: Recall) -> list[Hit]:
    """The file's vectors are used if they were made by the model that is installed here."""
    recallable, model = list(records), EmbeddingModel(RecallSettings())
    if request.mode in ("auto", "vector") and any(record.vector for record in recallable):
        async with background() as tasks:
            tasks.start_soon(model.load)
            await model.wait_loaded()
    index, entries, has_vectors = Index(), TypeAdapter(IndexEntry), False
    for record in recallable:
        entry, stored = entries.validate_python(record.entry), b64decode(record.vector or "")
        is_usable = model.embedder is not None and stored.startswith(model.tag(entry.passage))
        has_vectors |= is_usable
        index.add(entry, stored[TAG_BYTES:] if is_usable else None)
        index.set_votes(entry.id, list(map(FeedbackVote.decode, record.votes)))
    query = Query(
        request.query[:MAX_QUERY_CHARS],
        k=request.k,
        mode=request.mode,
        kind=request.kind,
        may_read=lambda namespace: request.namespace in (None, namespace),
        now=time.time(),
        zone=zone_of(request.tz or local_offset()),
    )
    if has_vectors and model.embedder is not None:
        vector = await model.embed_query(query.text)
        query = replace(query, vector=vector, model=model.embedder.fingerprint)
    if request.mode == "vector" and query.vector is None:
        raise SetupError(
            'mode="vector" needs the file to hold vectors, and the model that made them: '
            "install the extra `embeddings`, and name that model in BLACKBOARD_EMBEDDINGS."
        )
    hits = {record.entry["id"]: record.hit for record in recallable}
    return [
        hits[match.id].model_copy(
            update={
                "score": match.score,
                "path": [
                    Hop(key=hit.key, title=hit.title, **asdict(link) | {"id": hit.id})
                    for link in match.path
                    for hit in [hits[link.id]]
                ],
            }
        )
        for match in index.search(query)
    ]
