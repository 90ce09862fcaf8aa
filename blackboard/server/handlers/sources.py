"""Handles muting, versions, and the list of a source's answers."""

from blackboard.model.errors import NotFound
from blackboard.model.observations import ABSTENTION_KEY, observation_id
from blackboard.model.operations.sources import (
    ListAnswers,
    MuteSource,
    ResetSource,
    SetVersion,
    UnmuteSource,
)
from blackboard.model.quality import Answer
from blackboard.model.record import Page
from blackboard.model.topics.versions import CANDIDATE, PROMOTED
from blackboard.model.values import topic_id
from blackboard.server.context import Call, parse_id
from blackboard.server.handlers.findings import scratch_of, weights_of
from blackboard.server.handlers.policies import wait_for_reweighing
from blackboard.server.router import Router
from controller.corroboration.core.quality.topics import has_one_value, is_wrong
from controller.corroboration.core.topic import TopicState
from namespaces.board_store import PAGE_BYTES
from namespaces.stores import boards, findings, observations, sources
from namespaces.stores.observations import StoredObservation

router = Router()

_MAX_SCANS_PER_PAGE = 5
_RESET_TIMEOUT = 5


async def require_known(call: Call, source: str) -> None:
    await call.caught_up()
    if not await sources.exists(call.board, source):
        raise NotFound(f'No source is named "{source:.80}". sources() lists them.')


async def _set_muted(call: Call, request: MuteSource | UnmuteSource, event: str) -> None:
    await require_known(call, request.source)
    header = call.write_header(request)
    await sources.change(call.board, header, event, request.source, {"by": call.rights.name})
    await wait_for_reweighing(call)


@router.handles(MuteSource)
async def mute_source(call: Call, request: MuteSource) -> None:
    await _set_muted(call, request, sources.MUTED)


@router.handles(UnmuteSource)
async def unmute_source(call: Call, request: UnmuteSource) -> None:
    await _set_muted(call, request, sources.UNMUTED)


@router.handles(ResetSource)
async def reset_source(call: Call, request: ResetSource) -> None:
    await require_known(call, request.source)
    header, data = call.write_header(request), {"by": call.rights.name}
    await sources.change(call.board, header, sources.RESET, request.source, data)
    await call.reached((await boards.progress(call.board)).head, _RESET_TIMEOUT)


@router.handles(SetVersion)
async def set_version(call: Call, request: SetVersion) -> None:
    source = call.rights.name
    # It never waits for the controller, which ignores a version that it already has.
    progress = await boards.progress(call.board, source)
    known = (await weights_of(call, [source])).version(source)
    if known != request.version or progress.cursor < progress.last_write:
        header, data = call.write_header(request), {"version": request.version}
        await sources.change(call.board, header, sources.VERSIONED, source, data)


@router.handles(ListAnswers)
async def answers_of(call: Call, request: ListAnswers) -> Page[Answer]:
    if request.page is None:
        await require_known(call, request.source)
    after: int | None = parse_id(request.page or "0", field="page")
    own: list[StoredObservation] = []
    for _ in range(_MAX_SCANS_PER_PAGE):
        if after is None or len(own) >= request.limit:
            break
        batch, after = await observations.scan_source(call.board, after, request.source)
        own += [each for each in batch if not each.refutes]
    ids = list({topic_id(stored.subject, stored.attribute) for stored in own})
    states = {id: topic async for id, topic in (await scratch_of(call)).topics(ids)}
    items: list[Answer] = []
    size = 0
    for stored in own:
        if len(items) == request.limit or size > PAGE_BYTES:
            return Page[Answer](items=items, next=str(stored.seq - 1))
        topic = states.get(topic_id(stored.subject, stored.attribute))
        if topic is not None and (answer := await _answer(call, stored, topic, request.wrong)):
            items.append(answer)
            size += len(answer.model_dump_json())
    return Page[Answer](items=items, next=None if after is None else str(after))


async def _answer(
    call: Call, stored: StoredObservation, topic: TopicState, wanted: bool | None
) -> Answer | None:
    """None unless it is a current vote, which an observation in a private namespace never is."""
    vote = next((each for each in topic.votes if each.seq == stored.seq), None)
    if vote is None or topic.record.finding_of(vote.key) == ABSTENTION_KEY:
        return None
    if wanted not in (None, wrong := is_wrong(topic, vote)):
        return None
    rows = topic.version.rows[:1] if has_one_value(topic) else ()
    best = next((row for row in rows if row.status <= CANDIDATE), None)
    label, ruled = topic.overrides.label, topic.overrides.ruled(topic.record, many=False)
    refs = best.ref if best else 0, label.seq if label else max(ruled.values(), default=0)
    records = await findings.records(call.board, filter(None, refs))
    board_value, right = (records[ref].value if ref in records else None for ref in refs)
    return Answer(
        observation=observation_id(stored.seq),
        subject=stored.subject,
        attribute=stored.attribute,
        value=stored.value,
        board_value=board_value,
        promoted=best is not None and best.status == PROMOTED,
        label=right,
        wrong=wrong,
    )
