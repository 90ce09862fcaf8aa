"""The list of operations that the server offers. Every transport and the reference read it."""

from blackboard.model.operations.events import Acknowledge, Subscribe, Unsubscribe
from blackboard.model.operations.session import Hello
from blackboard.server.handlers import (
    agents,
    aliases,
    archives,
    blobs,
    boards,
    claims,
    console_login,
    context,
    erasure,
    events,
    findings,
    health,
    labels,
    memories,
    objects,
    observations,
    overviews,
    policies,
    policy_previews,
    premises,
    quality,
    questions,
    recall,
    rulings,
    sandbox,
    shown,
    sources,
    spending,
    tasks,
    tokens,
    webhooks,
)
from blackboard.server.handlers.runs import access, control, execution, leases, queries
from blackboard.server.router import Router

ROUTER = Router(
    agents.router,
    aliases.router,
    archives.router,
    blobs.router,
    boards.router,
    claims.router,
    console_login.router,
    context.router,
    erasure.router,
    events.router,
    findings.router,
    health.router,
    labels.router,
    memories.router,
    objects.router,
    observations.router,
    overviews.router,
    policies.router,
    premises.router,
    policy_previews.router,
    quality.router,
    questions.router,
    recall.router,
    rulings.router,
    sandbox.router,
    shown.router,
    sources.router,
    spending.router,
    tasks.router,
    tokens.router,
    webhooks.router,
    leases.router,
    access.router,
    execution.router,
    queries.router,
    control.router,
)
"""The operations that work on any transport."""

_SESSION_OPERATIONS = (
    Hello.operation,
    Subscribe.operation,
    Acknowledge.operation,
    Unsubscribe.operation,
)

OPERATIONS = {name: request.operation for name, request in ROUTER.requests.items()}
"""By name: those of the router, and those that a websocket session handles itself."""
OPERATIONS.update((operation.name, operation) for operation in _SESSION_OPERATIONS)
