"""Calls on sets of items, and on the fields of objects."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import Any

from pydantic import BaseModel

from blackboard.client.handles import Calls
from blackboard.model.errors import InvalidInput
from blackboard.model.observations import Observation
from blackboard.model.operations.objects import GetFields, ObserveFields
from blackboard.model.operations.observations import Observe
from blackboard.model.premises import FindingRef
from blackboard.model.typed import converted


class ObjectCalls(Calls):
    async def observe_set(
        self,
        subject: str,
        attribute: str,
        items: Iterable[Any],
        *,
        confidence: float | None = None,
        question: str | None = None,
        note: str | None = None,
        namespace: str | None = None,
        evidence: Iterable[Any] = (),
        origin: str | None = None,
        cites: Iterable[str] = (),
        given: Iterable[FindingRef] = (),
        observed_at: datetime | None = None,
        ttl: float | timedelta | None = None,
        idempotency_key: str | None = None,
    ) -> Observation:
        """Records everything that this source found, and replaces its last list.

        Items do not compete: each is promoted on its own. An item that is left out counts
        against it. The policy's `match` rule says which items are the same.

        Args:
            subject: What the source looked at.
            attribute: What kind of thing it looked for.
            items: JSON values, in any order. Empty means that it looked and found nothing.
            confidence: How sure the source is of its list, from 0 to 1.
            question: The topic's question, in words.
            note: The reasoning.
            namespace: Where to write. By default, the caller's own.
            evidence: JSON values that back it up.
            origin: Where the knowledge came from. Lists with one origin share a voice.
            cites: Ids of the observations or memories that this one repeats.
            given: The findings that it rests on. It counts only while they are all promoted.
            observed_at: When it was observed. By default, now.
            ttl: How long until the list expires. By default, never.
            idempotency_key: For 10 minutes, a call with the same key returns the first result.

        Returns:
            One observation, whose `kind` is `"set"` and whose `value` is the list.

        Raises:
            InvalidInput: If an item does not fit the policy's schema. Nothing is written.
            Forbidden: If the caller may not write to the namespace.
        """
        if isinstance(items, str | bytes | Mapping | BaseModel) or not isinstance(items, Iterable):
            raise InvalidInput("items must be a list. Put a single item in one.", field="items")
        return await self._call(
            Observe.of(
                subject=subject,
                attribute=attribute,
                value=items if isinstance(items, set | frozenset) else list(items),
                kind="set",
                confidence=confidence,
                question=question,
                note=note,
                namespace=namespace,
                evidence=evidence,
                origin=origin,
                cites=cites,
                given=given,
                observed_at=observed_at,
                ttl=ttl,
                idempotency_key=idempotency_key,
            )
        )

    async def observe_fields(
        self,
        subject: str,
        attribute: str,
        obj: Any,
        *,
        confidence: float | None = None,
        note: str | None = None,
        namespace: str | None = None,
        evidence: Iterable[Any] = (),
        origin: str | None = None,
        cites: Iterable[str] = (),
        given: Iterable[FindingRef] = (),
        observed_at: datetime | None = None,
        ttl: float | timedelta | None = None,
        idempotency_key: str | None = None,
    ) -> list[Observation]:
        """Records each field of an object on its own topic, `attribute.field`: all, or none.

        So sources that disagree on one field still agree on the others.

        Args:
            subject: What the object is about.
            attribute: The object's name.
            obj: A pydantic model, a dataclass or a dict. A nested object is one field.
            confidence: How sure the source is of each field, from 0 to 1.
            note: The reasoning.
            namespace: Where to write. By default, the caller's own.
            evidence: JSON values that back it up.
            origin: Where the knowledge came from. Observations with one origin share a voice.
            cites: Ids of the observations or memories that this one repeats.
            given: The findings that it rests on. It counts only while they are all promoted.
            observed_at: When it was observed. By default, now.
            ttl: How long until the fields expire. By default, never.
            idempotency_key: For 10 minutes, a call with the same key returns the first result.

        Returns:
            An observation for each field, in the object's order.

        Raises:
            InvalidInput: If the object or a field does not fit its policy's schema.
            Forbidden: If the caller may not write to the namespace.
        """
        return await self._call(
            ObserveFields.of(
                subject=subject,
                attribute=attribute,
                obj=obj,
                confidence=confidence,
                note=note,
                namespace=namespace,
                evidence=evidence,
                origin=origin,
                cites=cites,
                given=given,
                observed_at=observed_at,
                ttl=ttl,
                idempotency_key=idempotency_key,
            )
        )

    async def get_fields(
        self, subject: str, attribute: str, *, as_: Any = None, at: int | datetime | None = None
    ) -> Any:
        """Reads an object's promoted fields. The result reflects this caller's earlier writes.

        Args:
            subject: What the object is about.
            attribute: The object's name, as given to `observe_fields`.
            as_: A pydantic model, a dataclass or a `TypedDict` to build from the fields.
            at: Read as of this seq or time.

        Returns:
            A dict of the promoted fields. With `as_`, that type, or None until all its required
            fields, and at least one, are promoted.

        Raises:
            InvalidInput: If a promoted field does not fit `as_`.
            ControllerBehind: If the controller does not reach the caller's last write in time.
        """
        fields = await self._call(GetFields.of(subject=subject, attribute=attribute, at=at))
        if as_ is None:
            return fields
        typed = converted(fields, as_, f'The promoted "{attribute}"', or_incomplete=True)
        return typed if fields else None
