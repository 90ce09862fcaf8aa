"""A run's report. It is counted from the records and the ledger each time, so it cannot drift."""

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
Course = frozenset[tuple[str, str | None]]
"""A record's outcome at each stage that it has been through; None where it failed."""


class StageCount(Frozen):
    """One level of the funnel: `entered` is the sum of the outcomes, `failed` and `remaining`."""

    name: str
    where: dict[str, list[str]]
    entered: int
    outcomes: dict[str, int]
    failed: int
    remaining: int


class ActionCounts(Frozen):
    succeeded: int = 0
    failed: int = 0
    unknown: int = 0
    running: int = 0
    duplicated: int = 0
    """Those with a second receipt, whatever their state."""


class Report(Frozen):
    """`records` is `processed` plus `remaining`. `str()` gives it as text."""

    run: str
    state: RunState
    summary: str
    """The funnel in one line."""
    records: int
    processed: int
    """Records for which no stage is waiting. The failed ones are among them."""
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
            counts = _listed(pair for pair in [*stage.outcomes.items(), *rest] if pair[1])
            lines.append(f"  {stage.name:<{width}}  {stage.entered:>7,} in: {counts or 'none'}")
        actions = _listed(pair for pair in self.actions if pair[1])
        return [*lines, f"Actions: {actions or 'none'}"]

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def to_csv(self) -> str:
        """A row for each count: `part`, `stage`, `name`, `count`."""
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
    """One line of CSV, in which no text is taken for a formula by a spreadsheet."""
    line = io.StringIO()
    csv.writer(line).writerow(map(_cell, cells))
    return line.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, str) and (
        value.startswith(("\t", "\r", "\n")) or value.lstrip().startswith(tuple("=+-@＝＋－＠"))
    ):
        return "'" + value
    return value


def _listed(counts: Iterable[tuple[str, int]]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts)


def _is_due(stage: str, where: Where, course: Course) -> bool:
    outcomes = dict(course)
    return stage not in outcomes and all(outcomes.get(s) in wanted for s, wanted in where.items())


def _count_stage(name: str, where: Where, courses: Counter[Course]) -> StageCount:
    outcomes: Counter[str | None] = Counter()
    for course, count in courses.items():
        outcomes.update({outcome: count for stage, outcome in course if stage == name})
    remaining = sum(count for course, count in courses.items() if _is_due(name, where, course))
    return StageCount(
        name=name,
        where=dict(where),
        entered=outcomes.total() + remaining,
        outcomes={outcome: n for outcome, n in outcomes.most_common() if outcome is not None},
        failed=outcomes[None],
        remaining=remaining,
    )


def _funnel(stages: list[StageCount]) -> Iterable[tuple[str, int]]:
    """The outcomes that lead on to another stage, and those of the last."""
    for stage in stages:
        onward = [outcome for later in stages for outcome in later.where.get(stage.name, ())]
        for outcome in dict.fromkeys(stage.outcomes if stage is stages[-1] else onward):
            yield outcome, stage.outcomes.get(outcome, 0)


def count_report(
    run: str,
    state: RunState,
    stages: Mapping[str, Where],
    courses: Counter[Course],
    actions: ActionCounts,
) -> Report:
    """`courses` says how many records took each course."""
    counted = [_count_stage(name, where, courses) for name, where in stages.items()]
    outcomes: Counter[str] = Counter()
    failed = remaining = 0
    for course, count in courses.items():
        reached = {outcome for _, outcome in course}
        outcomes.update({outcome: count for outcome in reached if outcome is not None})
        if None in reached:
            failed += count
        elif not course or any(_is_due(name, where, course) for name, where in stages.items()):
            remaining += count
    total = courses.total()
    head = [("record" if total == 1 else "records", total), ("processed", total - remaining)]
    return Report(
        run=run,
        state=state,
        summary=_listed([*head, *_funnel(counted), ("failed", failed), ("remaining", remaining)]),
        records=total,
        processed=total - remaining,
        failed=failed,
        remaining=remaining,
        outcomes=dict(sorted(outcomes.items())),
        stages=counted,
        actions=actions,
    )
