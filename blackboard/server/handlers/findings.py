"""Handles reads of topics, findings, conflicts and sources."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from blackboard.model.errors import InvalidInput
from blackboard.model.findings import Finding, MissingRule, Point, Source, Topic, Trend
from blackboard.model.operations.findings import (
    CountConflicts,
    GetShared,
    ListConflicts,
    ListFindings,
    ListMissingRules,
    ListSources,
    ListTopics,
    OnTopic,
    ReadTopic,
    ReadTrends,
    Shared,
)
from blackboard.model.patterns import literal
from blackboard.model.record import Page, from_micros
from blackboard.model.topics.muting import without_muted
from blackboard.model.topics.versions import REJECTED, STATUSES, FindingState, TopicVersion
from blackboard.model.topics.voices import Alias
from blackboard.model.topics.why import audit_advice, explain
from blackboard.model.values import attribute_id, topic_id, value_key
from blackboard.server.context import Call, parse_id
from blackboard.server.router import Router
from blackboard.server.similar_topics import with_similar_topics
from blackboard.server.topic_filter import TopicFilter
from controller.corroboration.certify_job import certified
from controller.corroboration.core.policies import Policies, Rules
from controller.corroboration.core.quality import certify
from controller.corroboration.core.weights import Weights
from controller.corroboration.scratch import Scratch
from namespaces.stores import (
    findings,
    labels,
    names,
    observations,
    policies,
    premise_chains,
    topics,
)

router = Router()

T = TypeVar("T")
_TopicListing = ListFindings | ListTopics | ListConflicts

_MAX_PAGE_OBSERVATIONS = 1000
_MAX_TRENDS = 8
_MAX_MISSING_RULES = 100
_USUAL_SHARE = 0.5
_PAGE_TOKEN = re.compile(r"([A-Za-z0-9+/]{24})?:([0-9]{1,9})")


async def policies_of(call: Call) -> Policies:
    configured = call.services.settings.policies.listed()
    own = await policies.fetch_all(call.board)
    return Policies((Rules.of(p, seq) for seq, p in own.items()), map(Rules.configured, configured))


async def weights_of(call: Call, sources: Sequence[str]) -> Weights:
    return Weights(await topics.weights(call.board, Weights.record_keys(sources)))


async def scratch_of(call: Call, *, weighs: bool = False) -> Scratch:
    """It has what the board has learned only if it `weighs`, since that is a large read."""
    in_force = await policies_of(call)
    if in_force.uses_audits:
        for attribute, found in (await labels.certificates(call.board)).items():
            in_force.certify(attribute, certified(found))
    return Scratch(
        call.board, in_force, Weights(await topics.weights(call.board) if weighs else {})
    )


async def read_topics(
    call: Call, ids: Sequence[str], at: int | None, choose: findings.RowFilter | None = None
) -> dict[str, Topic]:
    muted: set[str] = set()

    async def aliases(sources: set[str]) -> Alias:
        weights = await weights_of(call, list(sources))
        muted.update(weights.muted)
        return weights.voice

    found = await findings.read(call.board, ids, at, choose=choose, aliases=aliases)
    return {id: without_muted(topic, muted) for id, topic in found.items()} if muted else found


async def _with_audit_advice(call: Call, topic: Topic) -> Topic:
    if (precision := topic.policy.precision) is None or not topic.policy.awaits_audits:
        return topic
    found = await labels.certificate(call.board, attribute_id(topic.attribute))
    test = found or certify([], [], precision)
    advice = audit_advice(topic.attribute, test.audits, test.audits_needed)
    return topic.model_copy(update={"why": f"{topic.why} {advice}"})


async def topic_id_of(call: Call, topic: OnTopic) -> str:
    return topic_id(*await names.of_topic(call.board, topic.subject, topic.attribute))


async def topic_of(call: Call, subject: str, attribute: str, at: int | None = None) -> Topic:
    subject, attribute = await names.of_topic(call.board, subject, attribute)
    id = topic_id(subject, attribute)
    if (topic := (await read_topics(call, [id], at)).get(id)) is not None:
        if any(finding.given for finding in topic.findings):
            chain = await premise_chains.chain_of(call.board, topic, at)
            topic = topic.model_copy(update={"premises": chain})
            topic = topic.model_copy(update={"why": explain(topic)})
        return topic if at is not None or topic.ruling else await _with_audit_advice(call, topic)
    stored, _ = await topics.load(call.board, [id], at=at)
    policy = (await policies_of(call)).rules(attribute).policy
    empty = Topic(
        subject=subject,
        attribute=attribute,
        question=policy.question_for(subject),
        policy=policy,
        version=stored[id].version.written if stored else 0,
    )
    return empty.model_copy(update={"why": explain(empty)})


@router.handles(ReadTopic)
async def read_topic(call: Call, request: ReadTopic) -> Topic:
    at = await call.derived_at(request.at)
    topic = await topic_of(call, request.subject, request.attribute, at)
    return await with_similar_topics(call.board, topic) if at is None else topic


@router.handles(GetShared)
async def get(call: Call, request: GetShared) -> Shared:
    at, id = await call.derived_at(request.at), await topic_id_of(call, request)
    versions, _ = await topics.scan(call.board, prefix=id, at=at, count=1)
    rows = versions[id].promoted() if versions else {}
    records = await findings.records(call.board, (row.ref for row in rows.values()))
    values = [records[row.ref].value for row in rows.values() if row.ref in records]
    # A record may be erased, or hold another spelling of a choice.
    if list(map(value_key, values)) != list(rows):
        topic = await topic_of(call, request.subject, request.attribute, at)
        values = [finding.value for finding in topic.promoted]
    if not values:
        return Shared(found=False)
    return Shared(found=True, value=values if versions[id].is_many else values[0])


@router.handles(ListFindings)
async def list_findings(call: Call, request: ListFindings) -> Page[Finding]:
    def choose(version: TopicVersion) -> Sequence[FindingState]:
        rows = version.rows
        if request.best:
            rows = [row for row in rows[:1] if row.status != REJECTED]
        return [row for row in rows if request.status in (None, STATUSES[row.status])]

    items, next_page = await _page(call, request, choose, lambda topic: topic.findings)
    return Page[Finding](items=items, next=next_page)


@router.handles(ListTopics)
async def list_topics(call: Call, request: ListTopics) -> Page[Topic]:
    def choose(version: TopicVersion) -> Sequence[FindingState]:
        return version.rows[:2] if request.contested in (None, version.contested) else ()

    items, next_page = await _page(call, request, choose, lambda topic: [topic])
    return Page[Topic](items=items, next=next_page)


@router.handles(ListConflicts)
async def list_conflicts(call: Call, request: ListConflicts) -> Page[Topic]:
    if request.at is not None or (request.subject and literal(request.subject)):
        items, next_page = await _page(call, request, None, lambda topic: [topic] * topic.contested)
        return Page[Topic](items=items, next=next_page)
    before = parse_id(request.page, field="page") if request.page else None
    if before is None:
        await call.caught_up()
    positions = await topics.conflicts(call.board, before, request.limit + 1)
    scanned = list(positions)[: request.limit]
    stored, _ = await topics.load(call.board, scanned)
    versions = {id: topic.version for id, topic in stored.items()}
    wanted = await TopicFilter.load(call.board, request.subject, request.attribute)
    ids, last_scanned = await _select_page(call, request, wanted, None, versions)
    last_scanned = last_scanned or (scanned[-1] if len(positions) > len(scanned) else None)
    found = (await read_topics(call, ids, None)).values()
    return Page[Topic](
        items=[topic for topic in found if topic.contested and wanted.passes(topic)],
        next=last_scanned and str(positions[last_scanned]),
    )


@router.handles(ListMissingRules)
async def missing_rules(call: Call, request: ListMissingRules) -> list[MissingRule]:
    counts = await topics.alike_by_attribute(call.board, _MAX_MISSING_RULES)
    usual = [each for each in counts if each.alike >= max(2, each.total * _USUAL_SHARE)]
    named = await findings.read(call.board, [each.example for each in usual], choose=_leader)
    return [
        MissingRule(attribute=topic.attribute, topics=each.alike, subject=topic.subject)
        for each in usual
        if (topic := named.get(each.example)) is not None
    ]


def _leader(version: TopicVersion) -> Sequence[FindingState]:
    return version.rows[:1]


@router.handles(CountConflicts)
async def count_conflicts(call: Call, request: CountConflicts) -> int:
    return await topics.count_conflicts(call.board)


async def _page(
    call: Call,
    request: _TopicListing,
    choose: findings.RowFilter | None,
    items_of: Callable[[Topic], list[T]],
) -> tuple[list[T], str | None]:
    """A page token is the last topic that is done, and how many items of the next one are."""
    token = _PAGE_TOKEN.fullmatch(request.page or ":0")
    if token is None:
        raise InvalidInput("page must be one that this server gave.", field="page")
    done, skip = token[1] or "", int(token[2])
    at = await call.derived_at(request.at) if request.at is not None or not request.page else None
    wanted = await TopicFilter.load(call.board, request.subject, request.attribute)
    ids, last = await _next_topics(call, request, wanted, choose, done, at)
    items: list[T] = []
    for id, topic in (await read_topics(call, ids, at, choose)).items():
        if wanted.passes(topic):
            own, room = items_of(topic)[skip:], request.limit - len(items)
            items += own[:room]
            if len(own) > room:
                return items, f"{done}:{skip + room}"
        done, skip = id, 0
    return items, last and f"{last}:0"


async def _next_topics(
    call: Call,
    request: _TopicListing,
    wanted: TopicFilter,
    choose: findings.RowFilter | None,
    after: str,
    at: int | None,
) -> tuple[list[str], str | None]:
    """As many topics as one page has room for, and the last one scanned; None at the end."""
    count = min(max(request.limit, 100), 500)
    versions, last = await topics.scan(
        call.board, after, prefix=wanted.id_prefix, at=at, count=count
    )
    ids, last_scanned = await _select_page(call, request, wanted, choose, versions)
    return ids, last_scanned or last


async def _select_page(
    call: Call,
    request: _TopicListing,
    wanted: TopicFilter,
    choose: findings.RowFilter | None,
    versions: Mapping[str, TopicVersion],
) -> tuple[list[str], str | None]:
    """The first wanted topics that fit a page, and the last one scanned if some are left."""
    suffix = wanted.id_suffix
    chosen = {
        id: rows
        for id, version in versions.items()
        if id.endswith(suffix)
        and (rows := choose(version) if choose else version.rows if version.contested else ())
    }
    # The leaders' records tell how large values are, and name the topics for the patterns.
    refs = [rows[0].ref for rows in chosen.values()]
    leaders, scanned = await observations.fetch_some(call.board, refs)
    unwanted = {stored.seq for stored in leaders if not wanted.passes(stored)}
    ids: list[str] = []
    count, shown, last_scanned = 0, 0, None
    for index, (id, rows) in enumerate(chosen.items()):
        if rows[0].ref not in unwanted:
            shown += sum(min(row.votes_for + row.votes_against, findings.MAX_SHOWN) for row in rows)
        if index >= scanned or (ids and (shown > _MAX_PAGE_OBSERVATIONS or count >= request.limit)):
            return ids, last_scanned
        if rows[0].ref not in unwanted:
            ids.append(id)
            count += len(rows) if choose else 1
        last_scanned = id
    return ids, None


@router.handles(ListSources)
async def list_sources(call: Call, request: ListSources) -> Page[Source]:
    await call.caught_up()
    sources = await topics.source_names(call.board, request.page or "", request.limit)
    weights = await weights_of(call, sources)
    items = []
    for name in sources:
        checked, right = weights.track_record(name)
        items.append(
            Source(
                name=name,
                reliability=weights.reliability(name),
                checked=round(checked, 2),
                right=round(right, 2),
                copies=weights.copies(name),
                muted=weights.is_muted(name),
                version=weights.version(name),
                earlier=weights.earlier_reliability(name),
            )
        )
    return Page[Source](items=items, next=sources[-1] if len(sources) == request.limit else None)


@router.handles(ReadTrends)
async def trends(call: Call, request: ReadTrends) -> list[Trend]:
    await call.caught_up()
    id = await topic_id_of(call, request)
    versions = await topics.history(call.board, id, request.points)
    # The current leaders first, then earlier ones.
    leaders = [(v, row) for v in versions[-1:] for row in v.rows[: _MAX_TRENDS - 2]]
    leaders += [(version, row) for version in reversed(versions) for row in version.rows[:2]]
    refs: dict[str, int] = {}
    for version, row in leaders:
        if len(refs) < _MAX_TRENDS:
            refs.setdefault(version.record.id_of(row.key), row.ref)
    records = await findings.records(call.board, refs.values())
    lines: dict[str, list[Point]] = {key: [] for key, ref in refs.items() if ref in records}
    for version in versions:
        rows = {version.record.id_of(row.key): row for row in version.rows}
        for key, line in lines.items():
            if key in rows or (line and line[-1].confidence):
                line.append(_point(version, rows.get(key) or FindingState(key, 0, 0.0, REJECTED)))
    return [Trend(value=records[refs[key]].value, points=line) for key, line in lines.items()]


def _point(version: TopicVersion, row: FindingState) -> Point:
    time, status = from_micros(version.time), STATUSES[row.status]
    return Point(
        seq=version.seq, time=time, confidence=row.confidence, status=status, voices=row.voices
    )
