"""The call that subscribes to events."""

from blackboard.client.handles import Calls
from blackboard.client.subscription import Subscription
from blackboard.model.operations.events import Subscribe


class EventCalls(Calls):
    def subscribe(
        self,
        *types: str,
        after: int | str | None = None,
        namespace: str | None = None,
        subject: str | None = None,
        attribute: str | None = None,
        source: str | None = None,
    ) -> Subscription:
        """Subscribes to events.

        Args:
            *types: Event types, or patterns of them. None at all means every type.
            after: Start after this cursor or seq, or with "oldest" at the oldest event kept. By
                default, now. 0 asks for every event, so on a trimmed log it is `CursorLost`.
            namespace: Only namespaces that match this pattern.
            subject: Only subjects that match this pattern.
            attribute: Only attributes that match this pattern.
            source: Only sources that match this pattern.

        Returns:
            An iterator of the events, which is also a context manager.

        Raises:
            InvalidInput: If a type matches no known type of event.
        """
        request = Subscribe.of(
            subscription="new",
            types=types,
            after=after,
            namespace=namespace,
            subject=subject,
            attribute=attribute,
            source=source,
        )
        return Subscription(self._connection, request)
