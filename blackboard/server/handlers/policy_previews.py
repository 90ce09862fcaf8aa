"""Handles dry runs of a policy: the controller's own code weighs copies of the topics."""

import time

from blackboard.model.operations.policies import PreviewPage, PreviewPolicy
from blackboard.model.quality import FindingChange
from blackboard.model.values import SUBJECT_ID_CHARS
from blackboard.server.context import Call
from blackboard.server.handlers.findings import scratch_of
from blackboard.server.handlers.policies import stored_pattern
from blackboard.server.router import Router
from controller.corroboration.certify_job import Certification, certified
from controller.corroboration.core.policies import Rules
from controller.corroboration.scratch import Scratch
from namespaces.board_store import PAGE_BYTES
from namespaces.stores import findings, topics

router = Router()

_MAX_TOPICS = 5000
"""On one page."""


async def _certify(call: Call, scratch: Scratch, attribute: str, now: int) -> None:
    test = await Certification.start(
        call.board, Scratch(call.board, scratch.policies, scratch.weights), attribute
    )
    while await test.read_batch(now):
        pass
    scratch.policies.certify(attribute, certified(test.result()))


@router.handles(PreviewPolicy)
async def preview_policy(call: Call, request: PreviewPolicy) -> PreviewPage:
    pattern, now = await stored_pattern(call, request.attribute), time.time_ns() // 1000
    policy = request.policy_of(pattern)
    if policy.schema is not None:
        await call.services.schema_checker.require_valid(call.rights.name, policy.schema)
    await call.caught_up()
    scratch = await scratch_of(call, weighs=True)
    await scratch.load_set_rates()
    scratch.policies.set(Rules.newest(policy))

    covers: dict[str, bool] = {}  # By attribute id.
    changed: dict[str, list[FindingChange]] = {"finding.promoted": [], "finding.demoted": []}
    after: str | None = request.page or ""
    scanned = covered = size = 0
    while after is not None and scanned < _MAX_TOPICS and size < PAGE_BYTES:
        versions, after = await topics.scan(call.board, after)
        scanned += len(versions)
        ids = [id for id in versions if covers.get(id[SUBJECT_ID_CHARS:], True)]
        async for id, topic in scratch.topics(ids):
            if (attribute := id[SUBJECT_ID_CHARS:]) not in covers:
                pattern = scratch.policies.rules(topic.attribute).policy.attribute
                covers[attribute] = pattern == policy.attribute
                if covers[attribute] and policy.precision is not None:
                    await _certify(call, scratch, attribute, now)
            if not covers[attribute]:
                continue
            covered += 1
            for event in (await scratch.reweigh(id, topic, now)).events:
                refs = [event.row.ref] if event.type in changed else []
                for record in (await findings.records(call.board, refs)).values():
                    change = FindingChange(
                        subject=record.subject,
                        attribute=record.attribute,
                        value=record.value,
                        confidence=event.row.confidence,
                    )
                    changed[event.type].append(change)
                    size += len(change.model_dump_json())
            if size >= PAGE_BYTES:
                after = id
                break
    promoted, demoted = changed.values()
    return PreviewPage(topics=covered, promoted=promoted, demoted=demoted, next=after)
