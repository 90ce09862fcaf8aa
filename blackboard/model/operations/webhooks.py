"""Operations on webhooks."""

from typing import Annotated

from pydantic import AfterValidator, Field, HttpUrl, StrictInt, ValidationError

from blackboard.model.fields import MAX_SEQ, Items, Name, field_error
from blackboard.model.operations.base import Listing, Write, operation
from blackboard.model.operations.events import EventType
from blackboard.model.rights import Permission
from blackboard.model.webhooks import NewWebhook, Webhook


def _normalized_url(url: str) -> str:
    try:
        parsed = HttpUrl(url)
    except ValidationError as error:
        cause = error.errors()[0]["msg"].removeprefix("Input should be a valid URL, ")
        raise field_error(
            f'must be an address such as "https://hooks.example/a" ({cause})'
        ) from None
    if parsed.port == 0:
        raise field_error("must have a port from 1 to 65535")
    return str(parsed).partition("#")[0]


@operation("add_webhook", Permission.OPERATE)
class AddWebhook(Write[NewWebhook]):
    """Starts to send events to an address. The result has the secret that signs them."""

    url: Annotated[str, Field(strict=True), AfterValidator(_normalized_url)] = Field(repr=False)
    types: Items[EventType] = Field(default_factory=list)
    """Patterns of event types. Empty means all."""
    after: Annotated[StrictInt, Field(ge=0, le=MAX_SEQ)] | None = None
    """The seq to start after. By default, now."""


@operation("webhooks", Permission.OPERATE)
class ListWebhooks(Listing[Webhook]):
    """Lists the webhooks, oldest first, without their secrets and the paths of their URLs."""


@operation("remove_webhook", Permission.OPERATE)
class RemoveWebhook(Write[None]):
    """Removes a webhook. What it has not sent yet is never sent."""

    id: Name
