"""A board's calls on observations and events."""

from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from typing import Any

from blackboard.client.handles import Calls
from blackboard.client.subscription import Subscription
from blackboard.model.errors import BlackboardError, InvalidInput
from blackboard.model.observations import Observation
from blackboard.model.operations.events import Subscribe
from blackboard.model.operations.observations import (
    ListObservations,
    NewObservation,
    Observe,
    ObserveMany,
    Retract,
)


class ObservingCalls(Calls):
    async def observe(
        self,
        subject: str,
        attribute: str,
        value: Any,
        *,
        confidence: float | None = None,
        note: str | None = None,
        namespace: str | None = None,
        evidence: Iterable[Any] = (),
        origin: str | None = None,
        cites: Iterable[str] = (),
        refutes: bool = False,
        observed_at: datetime | None = None,
        ttl: float | timedelta | None = None,
        idempotency_key: str | None = None,
    ) -> Observation:
        """Says that `subject`'s `attribute` is `value`, and returns once that is on disk.

        It replaces this source's earlier say on the topic. Give `origin` or `cites` for what is
        not first-hand, so that an echo is not counted as support. Raises `InvalidInput`,
        `Forbidden` for another's namespace, and `KeyReused`.
        """
        fields = {"subject": subject, "attribute": attribute, "value": value}
        for name, given, default in (
            ("confidence", confidence, None),
            ("note", note, None),
            ("namespace", namespace, None),
            ("evidence", evidence, ()),
            ("origin", origin, None),
            ("cites", cites, ()),
            ("refutes", refutes, False),
            ("observed_at", observed_at, None),
            ("ttl", ttl, None),
            ("idempotency_key", idempotency_key, None),
        ):
            # Checking only what was given takes a third of the time.
            if given is not default:
                fields[name] = given
        return await self._call(Observe.parse(fields))

    async def observe_many(self, observations: Iterable[Mapping[str, Any]]) -> list[Observation]:
        """`observe` for many, each given as its keywords. They are written in order.

        All are checked first, so bad input writes nothing. If the server refuses one later,
        the error's `details["written"]` says how many came before it.
        """
        done: list[Observation] = []
        for part in list(self._parts(observations)):
            try:
                done += await self._call(ObserveMany.model_construct(observations=part))
            except BlackboardError as error:
                if done:
                    error.details["written"] = len(done) + error.details.get("written", 0)
                    error.add_note(f"In all, the first {error.details['written']:,} were written.")
                raise
        return done

    def _parts(self, observations: Iterable[Mapping[str, Any]]) -> Iterator[list[NewObservation]]:
        limits = self._connection.welcome.limits
        part: list[NewObservation] = []
        size = 0
        for index, fields in enumerate(observations):
            try:
                new = NewObservation.parse(fields, limits)
            except InvalidInput as error:
                where = f"observations[{index}]"
                raise type(error)(
                    f"{where}: {error.message}", index=index, **error.details
                ) from None
            length = len(new.model_dump_json(exclude_defaults=True).encode())
            if part and (
                len(part) >= min(limits.list_items, limits.writes_per_second, 500)
                or size + length > limits.message_bytes // 4
            ):
                yield part
                part, size = [], 0
            part.append(new)
            size += length
        if part:
            yield part

    async def retract(self, id: str) -> Observation:
        """Withdraws an observation: one's own, or any as an operator. History keeps it."""
        return await self._call(Retract.of(id=id))

    def observations(
        self,
        namespace: str | None = None,
        subject: str | None = None,
        attribute: str | None = None,
        source: str | None = None,
        at: int | datetime | None = None,
        *,
        ended: bool = False,
    ) -> AsyncIterator[Observation]:
        """Observations, oldest first, earlier says included.

        `subject` and `attribute` take `*`. `at` is a seq or a time. `ended` adds those that were
        retracted or have expired.
        """
        return self._list(
            ListObservations.of(
                namespace=namespace,
                subject=subject,
                attribute=attribute,
                source=source,
                at=at,
                ended=ended,
                limit=1000,
            )
        )

    def subscribe(
        self,
        *types: str,
        after: int | str | None = None,
        namespace: str | None = None,
        subject: str | None = None,
        attribute: str | None = None,
        source: str | None = None,
    ) -> Subscription:
        """Events of these types, or of all. Every filter takes `*`.

        `after` is an event's cursor, or 0 for the oldest that the board still has; without it,
        events come from now on.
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
