"""Maps a table's columns, or a JSON object's keys, to the fields of an observation."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from blackboard.model.errors import InvalidInput
from blackboard.model.values import normalize_unicode

FIELDS = (
    *("source", "subject", "attribute", "value", "confidence", "note", "evidence"),
    *("origin", "group", "cites", "refutes", "observed_at", "ttl", "question", "items"),
)
_SOURCE = "source:"


@dataclass(frozen=True, slots=True)
class RawRow:
    """One row as the file has it, or the reason that it could not be read."""

    line: int
    cells: dict[str, Any]
    error: str | None = None


def by_source(row: RawRow) -> Iterator[RawRow]:
    """Splits a wide table's row into a row for each source."""
    shared = {name: cell for name, cell in row.cells.items() if not name.startswith(_SOURCE)}
    for name, cell in row.cells.items():
        if name not in shared:
            yield RawRow(row.line, shared | {"source": name.removeprefix(_SOURCE), "value": cell})


def is_empty(row: RawRow) -> bool:
    cells = (row.cells.get("value"), row.cells.get("items"))
    return all(cell is None or (isinstance(cell, str) and not cell.strip()) for cell in cells)


def _key(heading: str) -> str:
    return re.sub(r"[\W_]+", "", normalize_unicode("NFKC", heading).casefold())


class Columns:
    """Maps headings to fields, and remembers the headings that match none."""

    def __init__(
        self,
        renamed: Mapping[str, str],
        required: Iterable[str],
        *,
        wide: bool = False,
        skipped: Iterable[str] = (),
    ) -> None:
        """`renamed` maps a field to the heading that the file uses for it.

        In a `wide` table, any other heading that is not `skipped` names a source.
        """
        self.is_wide = wide
        self.sources: dict[str, None] = {}
        self._skipped = set(map(_key, skipped))
        for field in renamed:
            if field not in FIELDS:
                raise InvalidInput(f'"{field}" is not a field. They are: {", ".join(FIELDS)}.')
        self._fields = {_key(field): field for field in FIELDS if field not in renamed}
        self._fields |= {_key(heading): field for field, heading in renamed.items()}
        self._renamed = renamed
        self.required = [field for field in FIELDS if field in required or field in renamed]
        self.ignored: dict[str, None] = {}

    def field_of(self, heading: str) -> str | None:
        if _key(heading) in self._skipped:
            return None
        # A unit or a remark may follow the name: "Confidence (%)".
        bare = re.sub(r"\s*[(\[].*", "", heading)
        return self._fields.get(_key(heading)) or self._fields.get(_key(bare))

    def is_needed(self, field: str | None) -> bool:
        return field in (*self.required, "items")

    def missing(self, headings: Iterable[str]) -> list[str]:
        found = set(map(self.field_of, headings))
        if "items" in found and "value" not in self._renamed:
            found.add("value")
        return [self._renamed.get(field, field) for field in self.required if field not in found]

    def assign(self, headings: Iterable[str]) -> list[str | None]:
        """The field of each heading. Raises `ValueError` if two mean the same."""
        fields: list[str | None] = []
        for heading in headings:
            field = self.field_of(heading)
            if _key(heading) in self._skipped:
                fields.append(None)
                continue
            if self.is_wide:
                field = self._wide_field(field, " ".join(heading.split()))
            if field is not None and field in fields:
                name = field.removeprefix(_SOURCE)
                raise ValueError(f'"{name}" is there twice; remove or rename one')
            if field is None and heading.strip() and len(self.ignored) < 50:
                self.ignored[heading.strip()[:60]] = None
            fields.append(field)
        return fields

    def _wide_field(self, field: str | None, heading: str) -> str | None:
        if field in ("source", "value", "items"):
            raise ValueError(f'"{heading}" has no place in a wide table; leave out --wide')
        if field is not None or not heading:
            return field
        self.sources[heading] = None
        return _SOURCE + heading

    def describe_ignored(self) -> str:
        def described(heading: str) -> str:
            near = get_close_matches(heading.lower(), FIELDS, n=1, cutoff=0.75)
            return f'"{heading}"' + (f' (did you mean "{near[0]}"?)' if near else "")

        return ", ".join(map(described, self.ignored))
