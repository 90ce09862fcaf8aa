"""Handles rulings and merges."""

from collections.abc import Awaitable, Callable
from functools import partial

from blackboard.model.credentials import reject_credentials
from blackboard.model.errors import ControllerBehind, InvalidInput, NotFound, VersionMismatch
from blackboard.model.findings import Ruling, Topic, TopicDecision
from blackboard.model.observations import ABSTENTION_KEY
from blackboard.model.operations.findings import OnTopic
from blackboard.model.operations.rulings import (
    ListTopicDecisions,
    MakeRuling,
    MergeValues,
    RuleOut,
    UnmergeValues,
    WithdrawRuling,
)
from blackboard.model.record import Page, from_micros
from blackboard.model.rights import SHARED
from blackboard.model.topics.commands import CommandKind
from blackboard.model.topics.record import TopicRecord
from blackboard.model.topics.versions import EMPTY_VERSION, TopicVersion
from blackboard.model.topics.wordings import Overrides
from blackboard.model.values import value_key
from blackboard.server.context import Call, paginate
from blackboard.server.handlers.findings import topic_id_of, topic_of
from blackboard.server.handlers.objects import require_fit
from blackboard.server.router import Router
from namespaces.stores import boards, findings, names, topic_commands, topics, verdicts

router = Router()

_CATCH_UP_TIMEOUT = 5
_MAX_TRIES = 20


async def current_state(call: Call, request: OnTopic) -> tuple[TopicVersion, Overrides]:
    """The topic's version and overrides, once the controller has read the whole log."""
    id, head = await topic_id_of(call, request), await boards.progress(call.board)
    if not await call.reached(head.head, _CATCH_UP_TIMEOUT):
        raise ControllerBehind(
            f"The controller has not caught up within {_CATCH_UP_TIMEOUT} s, so nothing was "
            "changed. Call settle() first if it is busy; otherwise check that a controller is "
            "running."
        )
    versions, _ = await topics.scan(call.board, prefix=id, count=1)
    commands = await topic_commands.of_topic(call.board, id, head.head)
    version = versions.get(id, EMPTY_VERSION)
    return version, Overrides(commands, version.record.ignored_merges)


async def _add_if_unchanged(
    call: Call,
    request: MakeRuling | MergeValues | UnmergeValues,
    add: Callable[..., Awaitable[int]],
) -> int:
    """Calls `add(if_number=…)`, so that it fails if the topic has changed since `if_version`."""
    if request.if_version is None:
        return await add()
    tries_left = _MAX_TRIES
    while True:
        version, _ = await current_state(call, request)
        is_unchanged = version.written == request.if_version
        try:
            # The script raises the error, since a request that is resent has itself made a change.
            return await add(if_number=version.number if is_unchanged else -1)
        except VersionMismatch:
            # The script cannot tell a change from a refit, or from a source that repeats itself.
            if not (is_unchanged and (tries_left := tries_left - 1)):
                raise


@router.handles(MakeRuling)
@router.handles(RuleOut)
async def make_ruling(call: Call, request: MakeRuling) -> Ruling:
    shown = request.model_dump(include={"subject", "attribute", "value", "reason"})
    reject_credentials(shown, SHARED, call.rights.name)
    kind: CommandKind = "rule_out" if isinstance(request, RuleOut) else "rule"
    if kind == "rule":
        await require_fit(call, request.attribute, request.value, "value")
    add = partial(topic_commands.add, call.board, call.write_header(request), request, kind)
    seq = await _add_if_unchanged(call, request, partial(add, request.value, reason=request.reason))
    command = (await topic_commands.fetch(call.board, [seq])).get(seq)
    if command is None:
        raise NotFound("The ruling was made, and its subject has been forgotten since.")
    return findings.ruling_of(command)


@router.handles(WithdrawRuling)
async def withdraw_ruling(call: Call, request: WithdrawRuling) -> None:
    reject_credentials({"reason": request.reason}, SHARED, call.rights.name)
    _, overrides = await current_state(call, request)
    seqs = [ruled.seq for ruled in overrides.rulings] or list(overrides.ruled_out.values())
    active = await topic_commands.fetch(call.board, seqs[-1:])
    header, value = call.write_header(request), next((r.value for r in active.values()), None)
    not_found = None if active else "No ruling is active on this topic, so none was withdrawn."
    await topic_commands.add(
        call.board, header, request, "withdraw", value, reason=request.reason,
        if_ruling=request.if_ruling, not_found=not_found,
    )  # fmt: skip


@router.handles(MergeValues)
async def merge(call: Call, request: MergeValues) -> Topic:
    header = call.write_header(request)
    if {value_key(value) for value in request.values} == {value_key(request.into)}:
        raise InvalidInput("values must hold a wording other than into.", field="values")
    reject_credentials({"into": request.into}, SHARED, call.rights.name)
    await require_fit(call, request.attribute, request.into, "into")
    add = partial(topic_commands.add, call.board, header, request, "merge", request.into)
    await _add_if_unchanged(call, request, partial(add, values=request.values))
    await call.caught_up()
    return await topic_of(call, request.subject, request.attribute)


@router.handles(UnmergeValues)
async def unmerge(call: Call, request: UnmergeValues) -> Topic:
    header = call.write_header(request)
    version, overrides = await current_state(call, request)
    matched, merged = _matched_wordings(version.record), overrides.merges.keys()
    keys = set(map(value_key, request.values)) or {*matched, *merged}
    not_found = None
    if not keys or keys - matched - merged:
        not_found = (
            "That is not merged on this topic. The topic's `merges` lists what is, and its `why` "
            "says what a rule has joined."
        )
    # A wording that is both merged and matched leaves its merge, with the wordings that it matches.
    parted = sorted(keys & matched - merged)
    if not_found is None and request.if_version in (None, version.written):
        await _drop_verdicts(call, request, overrides)
    add = partial(topic_commands.add, call.board, header, request, "unmerge", values=request.values)
    await _add_if_unchanged(call, request, partial(add, parted=parted, not_found=not_found))
    await call.caught_up()
    return await topic_of(call, request.subject, request.attribute)


@router.handles(ListTopicDecisions)
async def topic_decisions(call: Call, request: ListTopicDecisions) -> Page[TopicDecision]:
    id, head = await topic_id_of(call, request), (await boards.progress(call.board)).head
    commands = reversed(await topic_commands.of_topic(call.board, id, head))
    fields = (each._asdict() | {"time": from_micros(each.time)} for each in commands)
    decisions = [TopicDecision.model_validate(each) for each in fields if each["kind"] != "audit"]
    return paginate(decisions, request)


def _matched_wordings(record: TopicRecord) -> set[str]:
    pairs = record.wordings.items() if record.matched else ()
    return {key for pair in pairs if ABSTENTION_KEY not in pair for key in pair}


async def _drop_verdicts(call: Call, request: UnmergeValues, overrides: Overrides) -> None:
    """Where the same wordings come again they are judged afresh, not merged from the cache."""
    merged = set(overrides.merges)
    parted = set(map(value_key, request.values)) or merged
    _, attribute = await names.of_topic(call.board, request.subject, request.attribute)
    await verdicts.delete(
        call.board, lambda each: each.keys <= merged and bool(each.keys & parted), attribute
    )
