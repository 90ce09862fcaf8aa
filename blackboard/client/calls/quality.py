"""Calls that measure how often a board is right."""

from collections.abc import Iterable, Mapping
from typing import Any

from blackboard.client.calls.labels import batches_of, naming_rows
from blackboard.client.handles import Calls
from blackboard.model.errors import InvalidInput
from blackboard.model.findings import Topic
from blackboard.model.operations.quality import DrawAudit, Evaluate, ReadQuality
from blackboard.model.quality import Evaluation, Quality


class QualityCalls(Calls):
    async def evaluate(self, rows: Iterable[Mapping[str, Any]]) -> Evaluation:
        """Scores the board against right values, and changes nothing.

        Args:
            rows: For each topic, its `subject`, right `value` and `attribute`, which is "value" by
                default. A topic that has no finding counts as wrong.

        Returns:
            The board's scores, beside those of a majority vote and of each source.

        Raises:
            InvalidInput: If there are no rows, a topic is given two values, or a topic can have
                several. `details["index"]` says which row.
        """
        parts = []
        for batch in batches_of(rows, "rows", self._connection.welcome.limits):
            with naming_rows(batch, "rows"):
                parts.append(await self._call(Evaluate.of(rows=list(batch.values()))))
        if not parts:
            raise InvalidInput("rows must hold at least one right value.", field="rows")
        return parts[0] if len(parts) == 1 else Evaluation.combined(parts)

    async def audit(self, attribute: str, count: int) -> list[Topic]:
        """Draws topics at random, for a person to `label`. Operators only.

        Only such labels certify a policy's `precision`, and the board does not learn from them.
        Label every topic that is drawn. None is drawn twice, nor one that has a label or a ruling.

        Args:
            attribute: The attribute, not a pattern.
            count: How many to draw: at most 1,000.

        Returns:
            The topics: fewer than `count` if no more are left. Those that no threshold would
            promote, as with too few voices, come only after all the others.

        Raises:
            NotFound: If nobody has observed the attribute.
        """
        return await self._call(DrawAudit.of(attribute=attribute, count=count))

    async def quality(self, attribute: str) -> Quality:
        """Tells what the audits of an attribute show.

        Args:
            attribute: The attribute, not a pattern.

        Returns:
            The audited precision and its interval, the threshold in force, and the audits needed.
        """
        return await self._call(ReadQuality.of(attribute=attribute))
