"""Calls that manage webhooks."""

from collections.abc import AsyncIterator

from blackboard.client.handles import Calls
from blackboard.model.operations.webhooks import AddWebhook, ListWebhooks, RemoveWebhook
from blackboard.model.webhooks import NewWebhook, Webhook


class WebhookCalls(Calls):
    async def add_webhook(self, url: str, *types: str, after: int | None = None) -> NewWebhook:
        """Has the server POST events to an address, at least once and in order. Operators only.

        Private events are not sent.

        Args:
            url: An HTTP or HTTPS address, such as a Slack channel's.
            *types: Event types, or patterns of them. By default, all.
            after: The seq to start after, such as the `after` of a webhook that this one replaces.
                By default, now.

        Returns:
            The webhook, with the `secret` that verifies its signatures. That is shown this once.

        Raises:
            InvalidInput: If the URL or a type cannot be used, or the log does not have `after`.
            LimitExceeded: If the board has 20 webhooks.
        """
        return await self._call(AddWebhook.of(url=url, types=types, after=after))

    def webhooks(self) -> AsyncIterator[Webhook]:
        """Lists the webhooks. Operators only.

        Yields:
            Each webhook, oldest first, with its progress and its last error.
        """
        return self._list(ListWebhooks())

    async def remove_webhook(self, id: str) -> None:
        """Removes a webhook. What it has not sent yet is never sent. Operators only.

        Args:
            id: The webhook's id.

        Raises:
            NotFound: If there is no such webhook.
        """
        await self._call(RemoveWebhook.of(id=id))
