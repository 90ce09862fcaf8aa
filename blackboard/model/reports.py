"""A run's report. It is computed from the records and actions each time, so it cannot drift."""

import csv
import io
import json
from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from blackboard.model.record import Frozen
from blackboard.model.runs import RunState

Where = Mapping[str, list[str]]
StageHistory = frozenset[tuple[str, str | None]]
"""A record's outcome at each stage that it has been through, or None where it failed."""


class StageCount(Frozen):
    """The counts of one stage. `entered` is the sum of the outcomes, `failed` and `remaining`."""

    name: str
    where: dict[str, list[str]]
    entered: int
    outcomes: dict[str, int]
    failed: int
    remaining: int


class ActionCounts(Frozen):
    """How many of a run's actions are in each state."""

    succeeded: int = 0
    failed: int = 0
    unknown: int = 0
    running: int = 0
    duplicated: int = 0
    """Actions for which two attempts reported success, whatever their state."""


class Report(Frozen):
    """A run's counts. `records` is `processed` plus `remaining`. `str()` formats it as text."""

    run: str
    state: RunState
    summary: str
    """The main counts in one line."""
    records: int
    processed: int
    """Records that are due for no further stage, including those that failed."""
    failed: int
    remaining: int
    outcomes: dict[str, int]
    """How many records have each outcome, at any stage."""
    stages: list[StageCount]
    actions: ActionCounts

    def lines(self) -> list[str]:
        width = max((len(stage.name) for stage in self.stages), default=0)
        lines = [f"Run {self.run} ({self.state})", self.summary]
        for stage in self.stages:
            rest = [("failed", stage.failed), ("remaining", stage.remaining)]
            counts = _format_counts(pair for pair in [*stage.outcomes.items(), *rest] if pair[1])
            lines.append(f"  {stage.name:<{width}}  {stage.entered:>7,} in: {counts or 'none'}")
        actions = _format_counts(pair for pair in self.actions if pair[1])
        return [*lines, f"Actions: {actions or 'none'}"]

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def to_csv(self) -> str:
        """Returns CSV with a row for each count: `part`, `stage`, `name`, `count`."""
        rows: list[tuple[Any, ...]] = [("part", "stage", "name", "count")]
        for name in ("records", "processed", "failed", "remaining"):
            rows.append(("run", "", name, getattr(self, name)))
        for stage in self.stages:
            for name in ("entered", "failed", "remaining"):
                rows.append(("stage", stage.name, name, getattr(stage, name)))
            rows += [("outcome", stage.name, *pair) for pair in stage.outcomes.items()]
        rows += [("actions", "", *pair) for pair in self.actions]
        return "".join(map(csv_row, rows))


def csv_row(cells: Iterable[Any]) -> str:
    """Formats one line of CSV, escaping text that a spreadsheet would run as a formula."""
    line = io.StringIO()
    csv.writer(line).writerow(map(_csv_cell, cells))
    return line.getvalue()


def _csv_cell(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, str) and (
        value.startswith(("\t", "\r", "\n")) or value.lstrip().startswith(tuple("=+-@＝＋－＠"))
    ):
        return "'" + value
    return value


def _format_counts(counts: Iterable[tuple[str, int]]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts)


def _is_due(stage: str, where: Where, history: StageHistory) -> bool:
    outcomes = dict(history)
    return stage not in outcomes and all(outcomes.get(s) in allowed for s, allowed in where.items())


def _count_stage(name: str, where: Where, histories: Counter[StageHistory]) -> StageCount:
    outcomes: Counter[str | None] = Counter()
    for history, count in histories.items():
        outcomes.update({outcome: count for stage, outcome in history if stage == name})
    remaining = sum(count for history, count in histories.items() if _is_due(name, where, history))
    return StageCount(
        name=name,
        where=dict(where),
        entered=outcomes.total() + remaining,
        outcomes={outcome: n for outcome, n in outcomes.most_common() if outcome is not None},
        failed=outcomes[None],
        remaining=remaining,
    )


def _funnel(stages: list[StageCount]) -> Iterable[tuple[str, int]]:
    """Yields the counts of the outcomes that a later stage requires, and of the last stage's."""
    for stage in stages:
        required = [outcome for later in stages for outcome in later.where.get(stage.name, ())]
        for outcome in dict.fromkeys(stage.outcomes if stage is stages[-1] else required):
            yield outcome, stage.outcomes.get(outcome, 0)


def build_report(
    run: str,
    state: RunState,
    stages: Mapping[str, Where],
    histories: Counter[StageHistory],
    actions: ActionCounts,
) -> Report:
    """Builds a report. `histories` counts the records that have each set of stage outcomes."""
    stage_counts = [_count_stage(name, where, histories) for name, where in stages.items()]
    outcomes: Counter[str] = Counter()
    failed = remaining = 0
    for history, count in histories.items():
        reached = {outcome for _, outcome in history}
        outcomes.update({outcome: count for outcome in reached if outcome is not None})
        if None in reached:
            failed += count
        elif not history or any(_is_due(name, where, history) for name, where in stages.items()):
            remaining += count
    total = histories.total()
    totals = [("record" if total == 1 else "records", total), ("processed", total - remaining)]
    return Report(
        run=run,
        state=state,
        summary=_format_counts(
            [*totals, *_funnel(stage_counts), ("failed", failed), ("remaining", remaining)]
        ),
        records=total,
        processed=total - remaining,
        failed=failed,
        remaining=remaining,
        outcomes=dict(sorted(outcomes.items())),
        stages=stage_counts,
        actions=actions,
    )
