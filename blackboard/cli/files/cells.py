"""Turns a row's cells into the fields of an observation. Only the typed fields are converted."""

import re
from collections.abc import Callable, Mapping
from datetime import UTC, datetime, tzinfo
from functools import lru_cache, partial
from typing import Any

from blackboard.cli import parsers

_NAME_FIELDS = ("source", "subject", "attribute", "origin", "group")
_NULL_CELLS = frozenset(("", "-", "–", "—", "?", "n/a", "#n/a", "na", "nan", "null", "none", "\\n"))


class CellReader:
    def __init__(
        self, defaults: Mapping[str, str], day_first: bool | None, zone: tzinfo | None
    ) -> None:
        self.assumed_utc = False
        self._zone = zone
        self._defaults = defaults
        self._parsers: dict[str, Callable[[str], Any]] = {
            "confidence": lru_cache(1024)(parsers.parse_fraction),
            "evidence": _parse_evidence,
            "cites": _parse_cites,
            "refutes": parsers.parse_bool,
            "observed_at": partial(parsers.parse_time, day_first=day_first, zone=zone),
            "ttl": parsers.parse_duration,
        }

    def fields(self, cells: Mapping[str, Any]) -> dict[str, Any]:
        """Raises `ValueError`, naming the field and the cell."""
        fields: dict[str, Any] = dict(self._defaults)
        for field, cell in cells.items():
            if field == "value":
                fields[field] = cell
            elif cell is None or cell == "":
                continue
            elif field == "items":
                fields[field] = _parse_items(cell)
            elif field in self._parsers:
                fields |= self._parse_cell(field, cell)
            else:
                # Exports often hold ids as numbers.
                fields[field] = str(cell) if type(cell) is int and field in _NAME_FIELDS else cell
        if "items" in fields:
            if fields.get("value") not in (None, ""):
                raise ValueError("it has both a value and items; give one")
            fields.update(value=fields.pop("items"), kind="set")
        for field in ("source", "subject", "value"):
            if field not in fields:
                raise ValueError(f"it has no {field}")
        return fields

    def _parse_cell(self, field: str, cell: Any) -> dict[str, Any]:
        if type(cell) in (int, float) and field in ("confidence", "refutes", "observed_at"):
            cell = str(cell)
        if not isinstance(cell, str):
            return {field: [cell] if field == "evidence" and not isinstance(cell, list) else cell}
        # An origin of "N/A" is not special, but a confidence of "N/A" can only mean none.
        if cell.strip().lower() in _NULL_CELLS:
            return {}
        try:
            typed = self._parsers[field](cell)
            return {field: self._in_utc(typed) if isinstance(typed, datetime) else typed}
        except (ValueError, OverflowError) as error:
            shown = cell if len(cell) <= 40 else cell[:40] + "…"
            raise ValueError(f'{field} "{shown}" {error}') from None

    def _in_utc(self, time: datetime) -> datetime:
        # Never this machine's zone: a file must mean the same wherever it is imported.
        if time.tzinfo is None:
            self.assumed_utc |= self._zone is None
            time = time.replace(tzinfo=self._zone or UTC)
        return time.astimezone(UTC)


def _parse_items(cell: Any) -> list[Any]:
    try:
        items = parsers.parse_json(cell) if isinstance(cell, str) else cell
    except ValueError:
        items = None
    if not isinstance(items, list):
        raise ValueError('items must be a JSON array, such as ["a", "b"], or [] for none')
    return items


def _parse_evidence(cell: str) -> list[Any]:
    """A JSON array, or one item on each line of the cell."""
    if cell.startswith("["):
        try:
            return list(parsers.parse_json(cell))
        except ValueError:
            pass  # "[1] the runbook" is text.
    return [piece.strip() for piece in cell.split("\n") if piece.strip()]


def _parse_cites(cell: str) -> list[str]:
    return re.findall(r"[^\s,;|\[\]\"']+", cell)
