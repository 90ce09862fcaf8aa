"""Handles setting, removing and listing policies."""

from blackboard.model.findings import Policy
from blackboard.model.operations.policies import ListPolicies, RemovePolicy, SetPolicy
from blackboard.model.patterns import attribute_pattern_key, escape, literal
from blackboard.model.record import Page
from blackboard.server.context import Call, paginate
from blackboard.server.handlers.findings import policies_of
from blackboard.server.router import Router
from controller.corroboration.core.background import CERTIFYING, MUTING, REWEIGHING
from namespaces.stores import boards, names, policies

router = Router()

_REWEIGH_TIMEOUT = 5.0


async def wait_for_reweighing(call: Call) -> None:
    """Waits a while for a change of rules to reach old topics, so that the next read shows it."""

    async def is_done() -> bool | None:
        progress = await boards.progress(call.board, call.rights.name)
        is_busy = any(work in progress.busy for work in (REWEIGHING, CERTIFYING, MUTING))
        return (progress.cursor >= progress.last_write and not is_busy) or None

    await call.board.until(is_done, "progress", timeout=_REWEIGH_TIMEOUT)


async def stored_pattern(call: Call, pattern: str) -> str:
    """The pattern of the policy that this one replaces, in any spelling or through an alias."""
    if (name := literal(pattern)) is not None:
        known = await names.lookup(call.board, attributes=[name])
        if (target := known.stored("attribute", name)) != known.spelled("attribute", name):
            pattern = escape(target)
    stored, key = [p.attribute for p in await policies_of(call)], attribute_pattern_key(pattern)
    same = [each for each in stored if attribute_pattern_key(each) == key]
    return pattern if pattern in same or not same else same[0]


@router.handles(SetPolicy)
async def set_policy(call: Call, request: SetPolicy) -> Policy:
    pattern = await stored_pattern(call, request.attribute)
    policy = request.policy_of(pattern)
    if policy.schema is not None:
        await call.services.schema_checker.require_valid(call.rights.name, policy.schema)
    header = call.write_header(request)
    await policies.set_policy(
        call.board, header, pattern, policy, wake=request.wake, if_revision=request.if_revision
    )
    await wait_for_reweighing(call)
    return policy


@router.handles(RemovePolicy)
async def remove_policy(call: Call, request: RemovePolicy) -> None:
    is_set = any(policy.attribute == request.attribute for policy in await policies_of(call))
    pattern = request.attribute if is_set else await stored_pattern(call, request.attribute)
    await policies.set_policy(call.board, call.write_header(request), pattern, None)
    await wait_for_reweighing(call)


@router.handles(ListPolicies)
async def list_policies(call: Call, request: ListPolicies) -> Page[Policy]:
    return paginate(list(await policies_of(call)), request)
