"""Calls that give a board known right values."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from blackboard.client.handles import Calls
from blackboard.model.errors import BlackboardError, InvalidInput
from blackboard.model.findings import Label
from blackboard.model.limits import Limits
from blackboard.model.operations.labels import (
    AddLabel,
    AddLabels,
    RemoveLabel,
    RightValue,
    distinct,
    row_error,
)

_MAX_BATCH_SIZE = 1000


def batches_of(
    given: Iterable[Mapping[str, Any]], name: str, limits: Limits
) -> list[dict[int, RightValue]]:
    """Validates all the rows. Each batch fits one request, and has its rows by their positions."""
    rows = []
    for index, fields in enumerate(given):
        try:
            rows.append(RightValue.parse(fields, limits))
        except InvalidInput as error:
            raise row_error(name, index, error.message) from None
    max_rows = min(limits.list_items, limits.writes_per_second, _MAX_BATCH_SIZE)
    batches: list[dict[int, RightValue]] = []
    size = 0
    for index, row in distinct(rows, name).items():
        length = len(row.model_dump_json().encode())
        if not batches or len(batches[-1]) == max_rows or size + length > limits.message_bytes // 4:
            batches.append({})
            size = 0
        batches[-1][index] = row
        size += length
    return batches


@contextmanager
def naming_rows(batch: Mapping[int, RightValue], name: str) -> Iterator[None]:
    """The server names a row by its position in the batch, and the caller needs its own."""
    try:
        yield
    except InvalidInput as error:
        if "problem" not in error.details:
            raise
        details, positions = error.details, list(batch)
        other = {"other": positions[details["other"]]} if "other" in details else {}
        raise row_error(name, positions[details["index"]], details["problem"], **other) from None


class LabelCalls(Calls):
    async def label(self, subject: str, attribute: str, value: Any) -> Label:
        """Gives a topic's known right value. Operators only.

        The board learns from it which sources to trust, unless `audit` drew the topic. Unlike a
        ruling, it does not set the topic's value. It replaces an earlier label.

        Args:
            subject: The topic's subject.
            attribute: The topic's attribute.
            value: The right value. The policy's match rule says which finding it is, if any.

        Returns:
            The label.

        Raises:
            InvalidInput: If nobody has observed the topic, it can have several values, or the
                value is not among the policy's choices.
        """
        return await self._call(AddLabel.of(subject=subject, attribute=attribute, value=value))

    async def label_many(self, labels: Iterable[Mapping[str, Any]]) -> list[Label]:
        """Labels many topics. Operators only.

        All are checked first, so bad input writes nothing. Over 1,000 are then sent in batches, so
        cancelling may leave the first ones written. A label that a topic has is not added again.

        Args:
            labels: For each, its `subject`, `value` and `attribute`, which is "value" by default.

        Returns:
            The label of each topic.

        Raises:
            InvalidInput: As `label` does, or if a topic is given two values. `details["index"]`
                says which row.
        """
        batches = batches_of(labels, "labels", self._connection.welcome.limits)
        for batch in batches if len(batches) > 1 else ():
            await self._send_labels(batch, dry_run=True)
        written: list[Label] = []
        try:
            for batch in batches:
                written += await self._send_labels(batch, dry_run=False)
        except BlackboardError as error:
            if written:
                error.details["written"] = len(written)
                error.add_note(f"The first {len(written):,} are stored. Send all of them again.")
            raise
        return written

    async def _send_labels(self, batch: dict[int, RightValue], *, dry_run: bool) -> list[Label]:
        with naming_rows(batch, "labels"):
            return await self._call(AddLabels.of(labels=list(batch.values()), dry_run=dry_run))

    async def unlabel(self, subject: str, attribute: str) -> None:
        """Removes a topic's label, and what the board learned from it. Operators only.

        Args:
            subject: The topic's subject.
            attribute: The topic's attribute.

        Raises:
            NotFound: If the topic has no label.
        """
        await self._call(RemoveLabel.of(subject=subject, attribute=attribute))
