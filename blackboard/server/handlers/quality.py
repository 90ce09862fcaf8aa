"""Handles evaluations, audits and certificates."""

from dataclasses import asdict
from random import SystemRandom

from blackboard.model.errors import NotFound
from blackboard.model.findings import Topic
from blackboard.model.operations.labels import row_error
from blackboard.model.operations.quality import DrawAudit, Evaluate, ReadQuality
from blackboard.model.quality import Evaluation, Quality
from blackboard.model.values import attribute_id, topic_id, value_key
from blackboard.server.context import Call
from blackboard.server.handlers.findings import read_topics, scratch_of
from blackboard.server.handlers.labels import several_values, stored_rows, topic_ids
from blackboard.server.handlers.policies import wait_for_reweighing
from blackboard.server.router import Router
from controller.corroboration.core import quality as measures
from controller.corroboration.core.quality.binomial import share_interval
from controller.corroboration.core.quality.certificate import CONFIDENCE
from controller.corroboration.core.quality.topics import audit_of, has_one_value, leader, outcome_of
from controller.corroboration.scratch import BATCH_SIZE
from namespaces.stores import findings, labels, names
from namespaces.stores.labels import NewCommand

router = Router()

_MAX_TRIES = 20_000
"""An audit looks at no more topics than this."""


@router.handles(Evaluate)
async def evaluate(call: Call, request: Evaluate) -> Evaluation:
    rows, _ = await stored_rows(call, request.rows)
    positions = topic_ids(rows, "rows")
    await call.caught_up()
    scratch, labelled = await scratch_of(call), 0
    outcomes = {id: measures.Outcome(value_key(rows[at].value)) for id, at in positions.items()}
    async for id, topic in scratch.topics(list(positions)):
        row, overrides = rows[positions[id]], topic.overrides
        if not has_one_value(topic):
            raise row_error("rows", positions[id], several_values(row))
        outcomes[id] = outcome_of(topic, row.value, scratch.weights)
        labelled += bool(overrides.rulings or (overrides.label and not overrides.is_audit))
    scores = measures.evaluate(list(outcomes.values()))
    return Evaluation.model_validate(
        asdict(scores)
        | {
            "by_threshold": [each._asdict() for each in scores.by_threshold],
            "by_source": [each._asdict() for each in scores.by_source],
            "unanswered": sum(each.best is None for each in outcomes.values()),
            "labelled": labelled,
        }
    )


async def _draw(call: Call, attribute: str, count: int) -> dict[str, int]:
    """Topics in random order, each with a record that names it.

    Only those that a threshold could promote tell anything of its precision, so they come first.
    """
    scratch = await scratch_of(call, weighs=True)
    positions = await labels.positions(call.board, attribute)
    order = SystemRandom().sample(positions, min(len(positions), _MAX_TRIES))
    promotable: dict[str, int] = {}
    others: dict[str, int] = {}
    for start in range(0, len(order), BATCH_SIZE):
        ids = await labels.topics_at(call.board, attribute, order[start : start + BATCH_SIZE])
        async for id, topic in scratch.topics(ids):
            known = topic.overrides.is_audit or topic.overrides.label or topic.overrides.rulings
            if topic.version.rows and has_one_value(topic) and not known:
                drawn = promotable if leader(topic, scratch.weights) else others
                drawn[id] = topic.version.rows[0].ref
        if len(promotable) >= count:
            break
    return dict([*promotable.items(), *others.items()][:count])


@router.handles(DrawAudit)
async def audit(call: Call, request: DrawAudit) -> list[Topic]:
    await call.caught_up()
    attribute = attribute_id(await names.of_attribute(call.board, request.attribute))
    if not await labels.positions(call.board, attribute):
        raise NotFound(f'Nobody has observed the attribute "{request.attribute}".')
    drawn = await _draw(call, attribute, request.count)
    new = []
    for id, ref in drawn.items():
        # One at a time, since a record also holds a value, which may be large.
        for named in (await findings.records(call.board, [ref])).values():
            new.append(NewCommand(id, named.subject, named.attribute))
    stored = await labels.add(call.board, call.write_header(request), "audit", new)
    await call.caught_up()
    ids = [topic_id(each.subject, each.attribute) for each in stored]
    found: list[Topic] = []
    for start in range(0, len(ids), BATCH_SIZE):
        found += (await read_topics(call, ids[start : start + BATCH_SIZE], None)).values()
    return found


@router.handles(ReadQuality)
async def quality(call: Call, request: ReadQuality) -> Quality:
    await call.caught_up()
    await wait_for_reweighing(call)
    scratch = await scratch_of(call, weighs=True)
    attribute = await names.of_attribute(call.board, request.attribute)
    policy = scratch.policies.rules(attribute).policy
    ids = await labels.audited_topics(call.board, attribute_id(attribute))
    drawn = [audit_of(topic, scratch.weights) async for _, topic in scratch.topics(ids)]
    audits = [each for each in drawn if each is not None]
    ranked = [(each.confidence, each.is_right) for each in audits if each.confidence is not None]
    above = [is_right for confidence, is_right in ranked if confidence >= policy.threshold]
    promoted, right, needed = len(above), sum(above), 0
    if policy.precision is not None and policy.awaits_audits:
        test = measures.certify(audits, [each for each, _ in ranked], policy.precision)
        promoted, right, needed = test.promoted, test.right, test.audits_needed
    return Quality(
        attribute=attribute,
        target=policy.precision,
        certified=policy.precision is not None and not policy.awaits_audits,
        threshold=None if policy.awaits_audits else policy.threshold,
        precision=right / promoted if promoted else None,
        interval=share_interval(right, promoted, CONFIDENCE),
        audits=len(audits),
        unlabelled=len(drawn) - len(audits),
        audits_needed=needed,
    )
