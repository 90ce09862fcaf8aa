"""Handles setting, removing and listing policies."""

from blackboard.model.findings import Policy
from blackboard.model.operations.policies import ListPolicies, RemovePolicy, SetPolicy
from blackboard.model.record import Page
from blackboard.server.context import Call, paginate
from blackboard.server.handlers.findings import policies_of
from blackboard.server.router import Router
from controller.corroboration.core.background import CERTIFYING, MUTING, REWEIGHING
from namespaces.stores import boards, policies

router = Router()

_REWEIGH_TIMEOUT = 5.0


async def wait_for_reweighing(call: Call) -> None:
    """Waits a while for a change of rules to reach old topics, so that the next read shows it."""

    async def is_done() -> bool | None:
        progress = await boards.progress(call.board, call.rights.name)
        is_busy = any(work in progress.busy for work in (REWEIGHING, CERTIFYING, MUTING))
        return (progress.cursor >= progress.last_write and not is_busy) or None

    await call.board.until(is_done, "progress", timeout=_REWEIGH_TIMEOUT)


@router.handles(SetPolicy)
async def set_policy(call: Call, request: SetPolicy) -> Policy:
    policy = request.policy_of(request.attribute)
    if policy.schema is not None:
        await call.services.schema_checker.require_valid(call.rights.name, policy.schema)
    header = call.write_header(request)
    await policies.set_policy(call.board, header, request.attribute, policy, wake=request.wake)
    await wait_for_reweighing(call)
    return policy


@router.handles(RemovePolicy)
async def remove_policy(call: Call, request: RemovePolicy) -> None:
    await policies.set_policy(call.board, call.write_header(request), request.attribute, None)
    await wait_for_reweighing(call)


@router.handles(ListPolicies)
async def list_policies(call: Call, request: ListPolicies) -> Page[Policy]:
    return paginate(list(await policies_of(call)), request)
