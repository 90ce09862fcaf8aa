"""Handles adding, listing and removing webhooks. `controller/webhooks` sends their messages."""

import secrets
from base64 import b64encode
from typing import Literal
from urllib.parse import urlsplit

from blackboard.model.errors import InvalidInput, NotFound
from blackboard.model.operations.webhooks import AddWebhook, ListWebhooks, RemoveWebhook
from blackboard.model.record import Page, from_micros
from blackboard.model.webhooks import SECRET_PREFIX, NewWebhook, Webhook, address_problem, shown_url
from blackboard.server.context import Call, paginate
from blackboard.server.router import Router
from namespaces.stores import webhooks
from namespaces.stores.webhooks import StoredWebhook

router = Router()


def _state(
    stored: StoredWebhook, max_failures: int
) -> Literal["active", "retrying", "open", "held", "disabled"]:
    if stored.is_disabled:
        return "disabled"
    if stored.is_held:
        return "held"
    if stored.failures >= max_failures:
        return "open"
    return "retrying" if stored.failures else "active"


def _describe(call: Call, stored: StoredWebhook) -> Webhook:
    return Webhook(
        id=stored.id,
        url=shown_url(stored.url),
        types=stored.types,
        state=_state(stored, call.services.settings.webhooks.max_failures),
        after=stored.after,
        delivered=stored.delivered,
        missed=stored.missed,
        failures=stored.failures,
        error=stored.error,
        retry_at=from_micros(stored.retry_at) if stored.retry_at else None,
        created=from_micros(stored.created),
        by=stored.by,
    )


@router.handles(AddWebhook)
async def add_webhook(call: Call, request: AddWebhook) -> NewWebhook:
    host = urlsplit(request.url).hostname or ""
    allow_private = call.services.settings.webhooks.private_addresses
    if problem := address_problem(host, allow_private=allow_private):
        raise InvalidInput(f"The host of url {problem}.", field="url")
    id = await webhooks.add(
        call.board,
        call.write_header(request),
        request,
        id=f"hook-{secrets.token_hex(6)}",
        secret=SECRET_PREFIX + b64encode(secrets.token_bytes(32)).decode(),
    )
    if (stored := await webhooks.get(call.board, id)) is None:
        raise NotFound(f"The webhook was added as {id}, and has been removed since.")
    return NewWebhook(**dict(_describe(call, stored)), secret=stored.secret)


@router.handles(ListWebhooks)
async def list_webhooks(call: Call, request: ListWebhooks) -> Page[Webhook]:
    page = paginate(await webhooks.load(call.board), request)
    return Page[Webhook](items=[_describe(call, stored) for stored in page.items], next=page.next)


@router.handles(RemoveWebhook)
async def remove_webhook(call: Call, request: RemoveWebhook) -> None:
    await webhooks.remove(call.board, call.write_header(request), request.id)
