"""Reports values that the client itself has put before a model."""

from collections.abc import Iterator, Sequence
from typing import Any

from blackboard.client.handles import Calls
from blackboard.model.findings import Finding
from blackboard.model.operations.shown import MarkShown, ShownValue, sides_shown


async def mark_shown(calls: Calls, values: Sequence[ShownValue]) -> None:
    limits = calls._connection.welcome.limits
    batch: list[ShownValue] = []
    size = 0
    for index, value in enumerate(values, 1):
        batch.append(value)
        size += len(value.model_dump_json())
        if (
            index == len(values)
            or len(batch) == limits.list_items
            or size > limits.message_bytes // 8
        ):
            await calls._call(MarkShown.model_construct(values=batch))
            batch, size = [], 0


def shown_value(subject: str, attribute: str, value: Any, refutes: bool = False) -> ShownValue:
    return ShownValue(subject=subject, attribute=attribute, value=value, refutes=refutes)


def sides_of(finding: Finding) -> Iterator[ShownValue]:
    for refutes in sides_shown(finding):
        yield shown_value(finding.subject, finding.attribute, finding.value, refutes)
