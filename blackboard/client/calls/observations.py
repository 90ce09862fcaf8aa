"""Calls on observations."""

from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from typing import Any

from blackboard.client.handles import Calls
from blackboard.model.errors import BlackboardError, InvalidInput
from blackboard.model.observations import Observation
from blackboard.model.operations.objects import CheckValues
from blackboard.model.operations.observations import (
    ListObservations,
    NewObservation,
    Observe,
    ObserveMany,
    Retract,
)
from blackboard.model.operations.policies import ListPolicies
from blackboard.model.premises import FindingRef

_MAX_BATCH_SIZE = 500


class ObservationCalls(Calls):
    async def observe(
        self,
        subject: str,
        attribute: str,
        value: Any,
        *,
        question: str | None = None,
        confidence: float | None = None,
        note: str | None = None,
        namespace: str | None = None,
        evidence: Iterable[Any] = (),
        origin: str | None = None,
        cites: Iterable[str] = (),
        given: Iterable[FindingRef] = (),
        refutes: bool = False,
        observed_at: datetime | None = None,
        ttl: float | timedelta | None = None,
        idempotency_key: str | None = None,
    ) -> Observation:
        """Records that `subject`'s `attribute` is `value`, and returns once that is on disk.

        It replaces this source's current observation on the topic. Give `origin` or `cites` for
        second-hand knowledge, so that it does not count as independent support.

        Args:
            subject: What the observation is about.
            attribute: Which property of the subject.
            value: A JSON value.
            question: The topic's question, in words. With one, answers match whatever their
                wording. The first one that a topic is given stands.
            confidence: How sure the source is, from 0 to 1.
            note: The reasoning. It is stored and shown, and plays no part in matching values.
            namespace: Where to write. By default, the caller's own.
            evidence: JSON values that back it up, such as URLs.
            origin: Where the knowledge came from. Observations with one origin share a voice.
            cites: Ids of the observations or memories that this one repeats.
            given: The findings that it was reasoned from, or their ids. It counts only while they
                are all promoted. Sources that share a premise are still separate voices.
            refutes: If true, the source has ruled the value out.
            observed_at: When it was observed. By default, now.
            ttl: How long until it expires. By default, never.
            idempotency_key: For 10 minutes, a call with the same key returns the first result.

        Returns:
            The stored observation.

        Raises:
            InvalidInput: If it seems to hold a credential, and the namespace is not private; if an
                id in `given` or `cites` is unknown; or if `given` would make a cycle.
            Forbidden: If the caller may not write to the namespace.
            KeyReused: If `idempotency_key` was used with other arguments.
        """
        fields = {"subject": subject, "attribute": attribute, "value": value}
        for name, argument, default in (
            ("question", question, None),
            ("confidence", confidence, None),
            ("note", note, None),
            ("namespace", namespace, None),
            ("evidence", evidence, ()),
            ("origin", origin, None),
            ("cites", cites, ()),
            ("given", given, ()),
            ("refutes", refutes, False),
            ("observed_at", observed_at, None),
            ("ttl", ttl, None),
            ("idempotency_key", idempotency_key, None),
        ):
            # Validating only the given fields takes a third of the time.
            if argument is not default:
                fields[name] = argument
        return await self._call(Observe.parse(fields))

    async def abstain(
        self,
        subject: str,
        attribute: str,
        *,
        note: str | None = None,
        question: str | None = None,
        namespace: str | None = None,
        ttl: float | timedelta | None = None,
        idempotency_key: str | None = None,
    ) -> Observation:
        """Records that this source looked, and has no answer.

        It replaces this source's current observation on the topic. It counts towards a quorum,
        supports nothing, and does not change the source's reliability.

        Args:
            subject: What the source looked at.
            attribute: Which property of the subject.
            note: Why it has no answer.
            question: The topic's question, in words.
            namespace: Where to write. By default, the caller's own.
            ttl: How long until it expires. By default, never.
            idempotency_key: For 10 minutes, a call with the same key returns the first result.

        Returns:
            The stored observation, whose `kind` is `"abstention"`.

        Raises:
            Forbidden: If the caller may not write to the namespace.
        """
        return await self._call(
            Observe.of(
                subject=subject,
                attribute=attribute,
                value=None,
                kind="abstention",
                note=note,
                question=question,
                namespace=namespace,
                ttl=ttl,
                idempotency_key=idempotency_key,
            )
        )

    async def observe_many(self, observations: Iterable[Mapping[str, Any]]) -> list[Observation]:
        """Records many observations, in order.

        All are validated first, so bad input writes nothing. They are then sent in batches, so
        cancelling may leave the first ones written.

        Args:
            observations: For each, the keyword arguments of `observe`.

        Returns:
            The stored observations.

        Raises:
            InvalidInput: If one is invalid. `details["index"]` says which.
            BlackboardError: If the server rejects one. `details["written"]` counts any before it.
        """
        written: list[Observation] = []
        batches = list(self._observation_batches(observations))
        if len(batches) > 1:
            await self._require_fit(batches)
        for batch in batches:
            try:
                written += await self._call(ObserveMany.model_construct(observations=batch))
            except BlackboardError as error:
                if written:
                    error.details["written"] = len(written) + error.details.get("written", 0)
                    error.add_note(f"In all, the first {error.details['written']:,} were written.")
                raise
        return written

    async def _require_fit(self, batches: list[list[NewObservation]]) -> None:
        """The server checks each batch against the schemas, but only after writing those before."""
        if not [each async for each in self._list(ListPolicies.of()) if each.schema is not None]:
            return
        before = 0
        for batch in batches:
            values = [{"attribute": o.attribute, "value": o.value, "kind": o.kind} for o in batch]
            for misfit in await self._call(CheckValues.of(values=values)):
                index = before + misfit.index
                where = f"observations[{index}]."
                raise InvalidInput(where + misfit.message, index=index, field=where + misfit.field)
            before += len(batch)

    def _observation_batches(
        self, observations: Iterable[Mapping[str, Any]]
    ) -> Iterator[list[NewObservation]]:
        limits = self._connection.welcome.limits
        batch: list[NewObservation] = []
        size = 0
        for index, fields in enumerate(observations):
            try:
                new = NewObservation.parse(fields, limits)
                new.reject_credentials(self._connection.welcome.name)
            except InvalidInput as error:
                where = f"observations[{index}]"
                raise type(error)(
                    f"{where}: {error.message}", index=index, **error.details
                ) from None
            length = len(new.__pydantic_serializer__.to_json(new, exclude_defaults=True))
            if batch and (
                len(batch) >= min(limits.list_items, limits.writes_per_second, _MAX_BATCH_SIZE)
                or size + length > limits.message_bytes // 4
            ):
                yield batch
                batch, size = [], 0
            batch.append(new)
            size += length
        if batch:
            yield batch

    async def retract(self, id: str) -> Observation:
        """Withdraws one of the caller's observations, or any for an operator. History keeps it.

        Args:
            id: The observation's id.

        Returns:
            The retracted observation.

        Raises:
            NotFound: If there is no such observation.
            Forbidden: If it is another source's, and the caller is not an operator.
        """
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
        """Lists observations, including those that their source has since replaced.

        Args:
            namespace: Only this namespace.
            subject: Only subjects that match this pattern.
            attribute: Only attributes that match this pattern.
            source: Only this source.
            at: Read as of this seq or time.
            ended: Also list those that were retracted or have expired.

        Yields:
            Each observation, oldest first.

        Raises:
            HistoryTrimmed: If `at` is older than the history that the board keeps.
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
