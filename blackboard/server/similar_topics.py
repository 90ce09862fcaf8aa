"""Finds the topics whose names look like a topic's own."""

import asyncio

from blackboard.model.findings import Topic, TopicName
from blackboard.model.topics.similar_names import advice, look_alike
from blackboard.model.values import topic_id
from namespaces.board_store import BoardStore
from namespaces.stores import names, topics

_NEAR_SUBJECTS = 10
_NEAR_ATTRIBUTES = 50
_MAX_CANDIDATES = 5
_MAX_SIMILAR = 5


async def with_similar_topics(board: BoardStore, topic: Topic) -> Topic:
    """It compares a fixed number of names, however many the board has."""
    subjects, attributes = await asyncio.gather(
        names.near(board, "subject", topic.subject, _NEAR_SUBJECTS),
        names.near(board, "attribute", topic.attribute, _NEAR_ATTRIBUTES),
    )
    candidates = {
        topic_id(subject, attribute): TopicName(subject=subject, attribute=attribute)
        for attribute in _alike(topic.attribute, attributes)
        for subject in _alike(topic.subject, subjects)
        if (subject, attribute) != (topic.subject, topic.attribute)
    }
    if not candidates:
        return topic
    stored, _ = await topics.load(board, candidates)
    similar = [name for id, name in candidates.items() if id in stored and stored[id].version.rows]
    if not (similar := similar[:_MAX_SIMILAR]):
        return topic
    why = f"{topic.why} {advice(topic.subject, topic.attribute, similar)}"
    return topic.model_copy(update={"similar_topics": similar, "why": why})


def _alike(name: str, others: list[str]) -> list[str]:
    return [name, *[other for other in others if look_alike(name, other)][:_MAX_CANDIDATES]]
