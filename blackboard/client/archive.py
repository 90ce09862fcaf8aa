"""The export file: a whole board in SQLite.

| Table | Holds |
|---|---|
| `manifest` | the board's name, format and seq, the time, and a digest of all the rest |
| `parts`, `rows` | the board as it is stored, from which it is restored |
| `recallable` | current memories and findings as JSON, with their vectors, for searching |
"""

import hashlib
import os
import sqlite3
import tempfile
from base64 import b64decode, b64encode
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from blackboard.model.errors import InvalidInput, SetupError, UnsupportedFormat
from blackboard.model.operations.archives import HeldWork, Part, Recallable, Snapshot, StoredRow
from blackboard.model.record import Frozen

FILE_FORMAT = 1
_APPLICATION_ID = int.from_bytes(b"BBrd")
_MAX_BATCH_ROWS = 2000

_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FILE_FORMAT};
PRAGMA journal_mode = OFF;
CREATE TABLE manifest (board TEXT, format INTEGER, seq INTEGER, exported TEXT, digest TEXT);
CREATE TABLE parts (name TEXT PRIMARY KEY, kind TEXT NOT NULL);
CREATE TABLE rows (part TEXT NOT NULL, field BLOB NOT NULL, value BLOB NOT NULL);
CREATE TABLE recallable (record TEXT NOT NULL);
"""


class Exported(Frozen):
    """The manifest of an export file."""

    board: str
    format: int
    seq: int
    exported: datetime


class Restored(Exported):
    """The manifest of the file that was restored, and the work that waits for an operator."""

    held: HeldWork


def _digest(database: sqlite3.Connection) -> str:
    total = hashlib.sha256()
    for query in (
        "SELECT board, format, seq, exported FROM manifest",
        "SELECT name, kind FROM parts ORDER BY rowid",
        "SELECT part, field, value FROM rows ORDER BY rowid",
        "SELECT record FROM recallable ORDER BY rowid",
    ):
        for row in database.execute(query):
            for cell in row:
                data = cell if isinstance(cell, bytes) else str(cell).encode()
                total.update(b"%d:%b" % (len(data), data))
    return total.hexdigest()


class ArchiveWriter:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def add_rows(self, part: Part, rows: Sequence[StoredRow]) -> None:
        self._database.execute("INSERT OR IGNORE INTO parts VALUES (?, ?)", (part.name, part.kind))
        decoded = ((part.name, b64decode(field), b64decode(value)) for field, value in rows)
        self._database.executemany("INSERT INTO rows VALUES (?, ?, ?)", decoded)

    def add_recallable(self, records: Sequence[Recallable]) -> None:
        texts = ((record.model_dump_json(),) for record in records)
        self._database.executemany("INSERT INTO recallable VALUES (?)", texts)

    def write_manifest(self, board: str, snapshot: Snapshot) -> Exported:
        manifest = board, snapshot.format, snapshot.seq, datetime.now(UTC).isoformat()
        self._database.execute("INSERT INTO manifest VALUES (?, ?, ?, ?, '')", manifest)
        self._database.execute("UPDATE manifest SET digest = ?", (_digest(self._database),))
        self._database.commit()
        return Exported.model_validate(dict(zip(Exported.model_fields, manifest, strict=True)))


@contextmanager
def writing(path: Path) -> Iterator[ArchiveWriter]:
    """The file appears whole or not at all, and only its owner can read it."""
    try:
        if path.exists() and not path.is_file():
            raise SetupError(f"{path} is not a plain file. Give the name of one to export to.")
        descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".", suffix=".partial")
        try:
            with closing(sqlite3.connect(name, check_same_thread=False)) as database:
                database.executescript(_SCHEMA)
                yield ArchiveWriter(database)
            os.fsync(descriptor)
            Path(name).replace(path)
        finally:
            os.close(descriptor)
            Path(name).unlink(missing_ok=True)
    except (OSError, sqlite3.Error) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise SetupError(f"{path} cannot be written: {cause}.") from None


class ArchiveReader:
    def __init__(self, database: sqlite3.Connection, path: Path) -> None:
        self._database = database
        self._path = path

    def verify(self) -> Exported:
        """Reads the whole file. Raises `InvalidInput` unless it is as it was exported."""
        database = self._database
        if database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
            raise _not_an_export(self._path)
        if (version := database.execute("PRAGMA user_version").fetchone()[0]) != FILE_FORMAT:
            raise UnsupportedFormat(
                f"{self._path} is an export in format {version}, and this release reads format "
                f"{FILE_FORMAT}. Upgrade."
            )
        (pages,), (page_size,) = (
            database.execute(f"PRAGMA {name}").fetchone() for name in ("page_count", "page_size")
        )
        if self._path.stat().st_size < pages * page_size:
            raise sqlite3.DatabaseError("it ends early")
        *manifest, digest = database.execute("SELECT * FROM manifest").fetchone() or [None]
        if digest != _digest(database):
            raise sqlite3.DatabaseError("its content does not match its digest")
        return Exported.model_validate(dict(zip(Exported.model_fields, manifest, strict=True)))

    def count(self) -> int:
        return int(self._database.execute("SELECT count(*) FROM rows").fetchone()[0])

    def batches(self, max_bytes: int) -> Iterator[tuple[str, str, list[StoredRow]]]:
        """Yields a part's name, its kind and a batch of its rows, in the order they were stored."""
        kinds = dict(self._database.execute("SELECT name, kind FROM parts"))
        batch: list[StoredRow] = []
        current, size = "", 0
        for part, field, value in self._database.execute("SELECT * FROM rows ORDER BY rowid"):
            row = b64encode(field).decode(), b64encode(value).decode()
            length = len(row[0]) + len(row[1]) + 8
            if batch and (
                part != current or size + length > max_bytes or len(batch) >= _MAX_BATCH_ROWS
            ):
                yield current, kinds[current], batch
                batch, size = [], 0
            current, size = part, size + length
            batch.append(row)
        if batch:
            yield current, kinds[current], batch

    def recallable(self) -> Iterator[Recallable]:
        for (record,) in self._database.execute("SELECT record FROM recallable ORDER BY rowid"):
            yield Recallable.model_validate_json(record)


def _not_an_export(path: Path) -> InvalidInput:
    return InvalidInput(f"{path} is not a Blackboard export. Make one with `blackboard export`.")


@contextmanager
def reading(path: Path) -> Iterator[ArchiveReader]:
    try:
        with path.open("rb") as file:
            if file.read(16) != b"SQLite format 3\0":
                raise _not_an_export(path)
    except OSError as error:
        raise InvalidInput(f"{path} cannot be read: {error.strerror}.") from None
    try:
        address = path.absolute().as_uri() + "?mode=ro&immutable=1"
        with closing(sqlite3.connect(address, uri=True, check_same_thread=False)) as database:
            database.execute("PRAGMA trusted_schema = OFF")
            yield ArchiveReader(database, path)
    except (sqlite3.Error, UnicodeError) as error:
        raise InvalidInput(
            f"{path} is cut or damaged: {error}. Nothing was changed. Use another copy."
        ) from None
