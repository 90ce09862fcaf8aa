"""Sums a board up for a person: its attributes, its audits and its sources."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Literal, TypeVar

from blackboard.model.observations import ABSTENTION_KEY
from blackboard.model.operations import overviews as ops
from blackboard.model.overviews import (
    AttributeSummary,
    AuditQueue,
    BlindTopic,
    CurvePoint,
    Period,
    SourceHistory,
)
from blackboard.model.quality import SourceScore
from blackboard.model.record import Page, from_micros
from blackboard.model.topics.versions import CANDIDATE, TopicVersion
from blackboard.model.values import attribute_id, topic_id, value_key
from blackboard.server.context import Call
from blackboard.server.handlers.findings import read_topics, scratch_of, weights_of
from blackboard.server.handlers.sources import require_known
from blackboard.server.router import Router
from controller.corroboration.core.quality.binomial import share_interval
from controller.corroboration.core.quality.certificate import CONFIDENCE
from controller.corroboration.core.quality.topics import (
    audit_of,
    has_one_value,
    is_wrong,
    right_finding,
)
from namespaces.stores import boards, findings, labels, log, names, observations, policies, topics
from namespaces.stores import topic_commands as commands
from namespaces.stores.observations import StoredObservation
from namespaces.stores.sources import RESET, VERSIONED

T = TypeVar("T")
router = Router()

_MAX_CHOICES = 9
"""One for each digit key."""
_TOPICS_FOR_CHOICES, _TOPICS_FOR_CURVE, _TOPICS_FOR_SCORES = 200, 1000, 5000
_MAX_POINTS, _MIN_AUDITS = 20, 5
_PERIODS, _MIN_PERIOD = 16, 5
_SCANS_PER_PERIOD, _ANSWERS_PER_PERIOD = 3, 60
_RESTARTS: dict[str, Literal["reset", "version"]] = {RESET: "reset", VERSIONED: "version"}


def _spread(items: Sequence[T], count: int) -> list[T]:
    """Up to `count` of them, evenly spaced, with the last."""
    if len(items) <= count:
        return list(items)
    return [items[(at + 1) * len(items) // count - 1] for at in range(count)]


async def _sample(call: Call, attribute: str, count: int) -> list[TopicVersion]:
    """Topics are ordered by a hash, so the first ones are a random sample."""
    ids = await topics.of_attribute(call.board, attribute, count=count)
    stored, _ = await topics.load(call.board, ids, at=(await boards.progress(call.board)).head)
    return [topic.version for topic in stored.values() if topic.version.rows]


@router.handles(ops.ListAttributes)
async def list_attributes(call: Call, request: ops.ListAttributes) -> Page[AttributeSummary]:
    await call.caught_up()
    # The revision is read first, so that it is never newer than the policies.
    revision = await policies.revision(call.board)
    in_force, items, after = (await scratch_of(call)).policies, [], request.page or ""
    for _ in range(request.limit):
        if (after := await topics.next_attribute(call.board, after) or "") == "":
            break
        some = await topics.of_attribute_id(call.board, after, "", 10)
        for topic in [*(await read_topics(call, some, None, _leader)).values()][:1]:
            items.append(
                AttributeSummary(
                    name=topic.attribute,
                    topics=len(await labels.positions(call.board, after)),
                    policy=in_force.rules(topic.attribute).policy,
                    policies_revision=revision,
                )
            )
    return Page[AttributeSummary](items=items, next=after or None)


def _leader(version: TopicVersion) -> Sequence[Any]:
    return version.rows[:1]


@router.handles(ops.ReadAuditQueue)
async def audit_queue(call: Call, request: ops.ReadAuditQueue) -> AuditQueue:
    await call.caught_up()
    attribute = await names.of_attribute(call.board, request.attribute)
    scratch = await scratch_of(call)
    drawn = await labels.audited_topics(call.board, attribute_id(attribute))
    waiting = [id async for id, topic in scratch.topics(drawn) if right_finding(topic) is None]
    found = await read_topics(call, waiting[: request.limit], None)
    blind = [
        BlindTopic(
            subject=topic.subject,
            attribute=topic.attribute,
            question=topic.question,
            values=sorted((finding.value for finding in topic.findings), key=value_key),
        )
        for topic in (found[id] for id in waiting if id in found)
    ]
    choices = scratch.policies.rules(attribute).policy.choices or await _usual(call, attribute)
    return AuditQueue(topics=blind, remaining=len(waiting), choices=choices)


async def _usual(call: Call, attribute: str) -> list[Any] | None:
    """The attribute's values, if it has few and they recur."""
    versions = await _sample(call, attribute, _TOPICS_FOR_CHOICES)
    refs = {row.key: row.ref for version in versions for row in version.rows}
    if not 2 <= len(refs) <= min(_MAX_CHOICES, len(versions) // 2):
        return None
    records = await findings.records(call.board, refs.values())
    return sorted((record.value for record in records.values()), key=str)


@router.handles(ops.ReadPrecisionCurve)
async def precision_curve(call: Call, request: ops.ReadPrecisionCurve) -> list[CurvePoint]:
    await call.caught_up()
    attribute = await names.of_attribute(call.board, request.attribute)
    scratch = await scratch_of(call, weighs=True)
    drawn = await labels.audited_topics(call.board, attribute_id(attribute))
    audits = [audit_of(topic, scratch.weights) async for _, topic in scratch.topics(drawn)]
    ranked = [(a.confidence, a.is_right) for a in audits if a and a.confidence is not None]
    ranked.sort(reverse=True)
    thresholds = list(dict.fromkeys(confidence for confidence, _ in ranked[_MIN_AUDITS - 1 :]))
    versions = await _sample(call, attribute, _TOPICS_FOR_CURVE) if thresholds else []
    min_voices = scratch.policies.rules(attribute).policy.min_voices
    leaders = [version.rows[0] for version in versions if not version.record.waiting]
    supported = [r.confidence for r in leaders if r.status <= CANDIDATE and r.voices >= min_voices]
    points = []
    for threshold in _spread(thresholds, _MAX_POINTS):
        above = [is_right for confidence, is_right in ranked if confidence >= threshold]
        # A stored confidence may lag the one that an audit is ranked by a little.
        promoted = sum(confidence >= threshold - 0.002 for confidence in supported)
        points.append(
            CurvePoint(
                threshold=threshold,
                promoted=promoted / max(len(versions), 1),
                precision=sum(above) / len(above),
                interval=share_interval(sum(above), len(above), CONFIDENCE),
                audits=len(above),
            )
        )
    return points


@router.handles(ops.ReadLabelScores)
async def label_scores(call: Call, request: ops.ReadLabelScores) -> list[SourceScore]:
    await call.caught_up()
    ids = await commands.topics_with_any(call.board, _TOPICS_FOR_SCORES)
    answered, right = Counter[str](), Counter[str]()
    async for _, topic in (await scratch_of(call)).topics(ids):
        if has_one_value(topic) and (truth := right_finding(topic)) is not None:
            for vote in topic.votes:
                key = topic.record.finding_of(vote.key)
                if not vote.refutes and key != ABSTENTION_KEY:
                    answered[vote.source] += 1
                    right[vote.source] += key == truth
    return [
        SourceScore(source=source, answered=count, right=right[source] / count)
        for source, count in sorted(answered.items())
    ]


async def _answers_between(
    call: Call, source: str, start: int, end: int
) -> list[StoredObservation]:
    """The source's first observations after the seq `start`, up to `end`."""
    own: list[StoredObservation] = []
    after: int | None = start
    for _ in range(_SCANS_PER_PERIOD):
        if after is None or after >= end or len(own) >= _ANSWERS_PER_PERIOD:
            break
        batch, after = await observations.scan_source(call.board, after, source)
        own += [each for each in batch if not each.refutes and each.seq <= end]
    return own[:_ANSWERS_PER_PERIOD]


@router.handles(ops.ReadSourceHistory)
async def source_history(call: Call, request: ops.ReadSourceHistory) -> SourceHistory:
    source = request.source
    await require_known(call, source)
    head, own = (await boards.progress(call.board)).head, []
    for start, end in pairwise(sorted({head * at // _PERIODS for at in range(_PERIODS + 1)})):
        own += await _answers_between(call, source, start, end)
    by_seq, judged = {stored.seq: stored for stored in own}, {}
    ids = list({topic_id(stored.subject, stored.attribute) for stored in own})
    async for _, topic in (await scratch_of(call)).topics(ids):
        for vote in topic.votes:
            # Alone on its topic, an answer is the board's best, which says nothing.
            is_checked = len(topic.votes) > 1 or right_finding(topic) is not None
            is_answer = vote.seq in by_seq and topic.record.finding_of(vote.key) != ABSTENTION_KEY
            if is_answer and is_checked and (wrong := is_wrong(topic, vote)) is not None:
                judged[vote.seq] = not wrong
    seqs = sorted(judged)
    count = min(_PERIODS, max(len(seqs) // _MIN_PERIOD, 1)) if seqs else 0
    groups = [seqs[at * len(seqs) // count : (at + 1) * len(seqs) // count] for at in range(count)]
    periods = [
        Period(
            start=from_micros(by_seq[group[0]].time),
            end=from_micros(by_seq[group[-1]].time),
            answers=len(group),
            right=sum(judged[seq] for seq in group),
        )
        for group in groups
    ]
    since = (await weights_of(call, [source])).period_start(source)
    pages = log.fetch(call.board, [since] if since else [])
    starts = [entry async for page in pages for entry in page]
    return SourceHistory(
        periods=periods,
        restarted=from_micros(starts[0].time) if starts else None,
        restarted_by=_RESTARTS.get(starts[0].type, "drift") if starts else None,
    )
