"""Records the values that a source has read, so that its agreement with them is an echo."""

from collections.abc import Iterable, Sequence

from blackboard.model.operations.shown import MarkShown
from blackboard.model.parts import source_name
from blackboard.model.rights import Permission
from blackboard.model.topics.placing import place_all
from blackboard.model.values import topic_id, value_key
from blackboard.server.context import Call
from blackboard.server.router import Router
from namespaces.stores import names, shown, topics
from namespaces.stores.shown import ShownKey

router = Router()

_TOPICS_PER_READ = 50


@router.handles(MarkShown)
async def mark_shown(call: Call, request: MarkShown) -> None:
    by_topic: dict[str, list[ShownKey]] = {}
    values = request.values
    known = await names.lookup(
        call.board, (v.subject for v in values), (v.attribute for v in values)
    )
    for each in values:
        id = topic_id(
            known.stored("subject", each.subject), known.stored("attribute", each.attribute)
        )
        by_topic.setdefault(id, []).append(ShownKey(id, value_key(each.value), each.refutes))
    source, groups = source_name(call.rights.name, request.speaking_as), list(by_topic.values())
    for start in range(0, len(groups), _TOPICS_PER_READ):
        keys = [key for group in groups[start : start + _TOPICS_PER_READ] for key in group]
        await record_shown(call, source, await _news_to(call, source, keys))


async def _news_to(call: Call, source: str, keys: Sequence[ShownKey]) -> list[ShownKey]:
    """Leaves out what the source itself says, and adds each finding's id, which outlasts a key."""
    stored, _ = await topics.load(call.board, {each.topic for each in keys})
    topic_of = {seq: id for id, topic in stored.items() for seq, _ in topic.votes}
    own = {
        ShownKey(topic_of[vote.seq], finding, vote.refutes)
        async for _, vote in topics.fetch_votes(call.board, list(topic_of))
        if vote.source == source
        for finding, _ in place_all([vote], stored[topic_of[vote.seq]].version.record)
    }
    news = []
    for each in keys:
        if each.topic not in stored:  # The controller has yet to see its first observation.
            news.append(each)
            continue
        record = stored[each.topic].version.record
        if each._replace(key=(finding := record.finding_of(each.key))) not in own:
            news += each, each._replace(key=record.id_of(finding))
    return news


async def record_shown(call: Call, source: str, keys: Iterable[ShownKey]) -> None:
    """A viewer cannot agree with anything, and its name may be an agent's too."""
    if call.rights.has(Permission.WRITE):
        await shown.mark(call.board, call.rights.name, source, keys)
