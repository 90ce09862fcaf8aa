"""Tells a client whether the gateway is ready."""

from blackboard.model.operations.health import Health, ReadHealth
from blackboard.server.context import Call
from blackboard.server.router import Router

router = Router()


@router.handles(ReadHealth)
async def health(call: Call, request: ReadHealth) -> Health:
    return Health(problem=await call.services.readiness.problem())
