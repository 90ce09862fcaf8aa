"""Reads what a topic rests on, through several levels, and what rests on a finding."""

from collections.abc import Sequence

from blackboard.model.findings import Finding, Premise, Topic
from blackboard.model.topics.premises import row_of, topic_of
from blackboard.model.topics.versions import FindingState, TopicVersion
from namespaces.board_store import BoardStore
from namespaces.stores import findings, premises

_MAX_LEVELS = 10
_MAX_PER_LEVEL = 10
_TOPICS_PER_PAGE = 50


async def chain_of(board: BoardStore, topic: Topic, at: int | None) -> list[Premise]:
    """The premises of its findings, then theirs. On each level, those that have fallen first."""
    found: dict[str, Premise] = {}
    level: Sequence[Finding | Premise] = topic.findings
    for _ in range(_MAX_LEVELS):
        ids = [id for each in level for id in each.fallen]
        ids += (id for each in level for id in each.given)
        if not (new := [id for id in dict.fromkeys(ids) if id not in found][:_MAX_PER_LEVEL]):
            break
        versions = await premises.versions_of(board, new, at)
        level = [await _premise(board, id, versions.get(topic_of(id)), at) for id in new]
        found.update(zip(new, level, strict=True))
    return list(found.values())


async def _premise(
    board: BoardStore, id: str, version: TopicVersion | None, at: int | None
) -> Premise:
    def choose(read: TopicVersion) -> Sequence[FindingState]:
        return [row] if (row := row_of(id, read)) else []

    if version is not None and choose(version):
        for topic in (await findings.read(board, [topic_of(id)], at, choose=choose)).values():
            finding = topic.findings[0]
            fields = {name: getattr(finding, name) for name in Premise.model_fields}
            return Premise.model_validate(fields | {"id": id})
    row = await premises.last_row(board, id)
    if record := row and (await findings.records(board, [row.ref])).get(row.ref):
        return Premise(
            id=id, subject=record.subject, attribute=record.attribute, value=record.value
        )
    return Premise(id=id)


async def dependants_of(
    board: BoardStore, premise: str, after: str, count: int
) -> tuple[list[Finding], str | None]:
    """The findings of some topics that rest directly on this one, and the next `after`."""
    topic, count = topic_of(premise), min(count, _TOPICS_PER_PAGE)
    ids = (await premises.dependants(board, {topic: after}, count, each=count))[topic]
    version = (await premises.versions_of(board, [premise])).get(topic)
    row = version and row_of(premise, version)

    def is_same(id: str) -> bool:
        is_near = version is not None and row is not None and topic_of(id) == topic
        return id == premise or bool(is_near and version and row_of(id, version) == row)

    read = await findings.read(board, ids, choose=lambda each: each.rows)
    found = [f for each in read.values() for f in each.findings if any(map(is_same, f.given))]
    return found, ids[-1] if len(ids) == count else None
