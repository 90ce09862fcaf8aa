"""Opens a text file in whatever encoding it has. The path `-` stands for standard input."""

import codecs
import io
import os
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from blackboard.cli import output
from blackboard.model.errors import InvalidInput

_BLOCK_BYTES = 1 << 20
_BINARY_FORMATS = {
    b"PK\x03\x04": "a workbook, a document or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel or Word file",
    b"%PDF-": "a PDF",
    b"PAR1\x15": "a Parquet file",
    b"SQLite format 3\0": "a database",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
}
# With more candidates than these, chardet takes short Western files for rarer code pages.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le"),
    *("utf-32-be", "cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp850"),
    *("cp866", "cp874", "cp932", "cp949", "mac_roman", "koi8_r", "euc_jp", "gb18030", "big5"),
)
_MAX_SAMPLE_BYTES = 1 << 16
_SAMPLE_HIGH_BYTES = 16


def display_name(path: str | os.PathLike[str]) -> str:
    """The file's name for use in messages."""
    return "standard input" if str(path) == "-" else str(path)


def read_text(path: str | os.PathLike[str], encoding: str | None = None) -> str:
    """The whole text, with every kind of line ending as `\\n`. Raises as `open_text` does."""
    with open_text(path, encoding) as file:
        return file.read().removeprefix("\ufeff")


@contextmanager
def open_text(
    path: str | os.PathLike[str], encoding: str | None = None
) -> Iterator[io.TextIOWrapper]:
    """Opens a file, gzipped or not, in bounded memory. It can be read again after `seek(0)`.

    Without an `encoding`, it is detected, and named on standard error unless it is Unicode. The
    whole file is checked first: `InvalidInput` names a line that cannot be decoded, or says that
    the file is missing or is not text.
    """
    name = display_name(path)
    with ExitStack() as stack:
        try:
            raw = _seekable(path, stack)
            encoding = _checked_encoding(raw, name, encoding)
        except (OSError, EOFError, zlib.error) as error:
            cause = getattr(error, "strerror", None) or error
            raise InvalidInput(f"{name} cannot be read: {cause}.") from None
        raw.seek(0)
        yield stack.enter_context(io.TextIOWrapper(raw, encoding))


def _seekable(path: str | os.PathLike[str], stack: ExitStack) -> Any:
    piped = str(path) == "-"
    raw: IO[bytes] = sys.stdin.buffer if piped else stack.enter_context(Path(path).open("rb"))  # noqa: SIM115
    if piped or not raw.seekable():
        raw = _copy(raw, stack)
    gzipped = raw.read(3) == b"\x1f\x8b\x08"
    raw.seek(0)
    if gzipped:
        import gzip

        return _copy(gzip.GzipFile(fileobj=raw, mode="rb"), stack)
    return raw


def _copy(stream: Any, stack: ExitStack) -> IO[bytes]:
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(stream, copy)
    copy.seek(0)
    return copy


def _checked_encoding(raw: IO[bytes], name: str, encoding: str | None) -> str:
    head = raw.read(4096)
    for signature, kind in _BINARY_FORMATS.items():
        if head.startswith(signature):
            raise InvalidInput(f"{name} is {kind}, not text. Save or export it as text or CSV.")
    chosen = _validate_encoding(encoding) if encoding else _detect_encoding(raw, name)
    if bad_line := _first_undecodable_line(raw, chosen):
        raise InvalidInput(
            f"{name}, line {bad_line}: this is not {chosen.removesuffix('-sig').upper()} text. "
            "Save the whole file as UTF-8, or name its encoding with --encoding.",
            line=bad_line,
        )
    if not encoding and not chosen.startswith(("utf", "ascii")):
        output.notice(f"{name} is not UTF-8; reading it as {chosen}. If wrong, pass --encoding.")
    return chosen


def _validate_encoding(encoding: str) -> str:
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise InvalidInput(
            f'"{encoding}" is not an encoding. Name one such as utf-8, cp1252 or shift_jis.'
        ) from None
    return encoding


def _detect_encoding(raw: IO[bytes], name: str) -> str:
    import chardet

    found = chardet.detect(
        _sample(raw), max_bytes=2 * _BLOCK_BYTES, include_encodings=_ENCODINGS, compat_names=False
    )
    if found["encoding"] is None:
        raise InvalidInput(
            f"{name} is not text. Save or export it as text or CSV, or pass --encoding."
        )
    return found["encoding"]


def _sample(raw: IO[bytes]) -> bytearray:
    """The first lines that are not plain ASCII, however far into the file they are.

    A short sample is enough for chardet. It also means that damage further down a UTF-8 file is
    reported by line, and does not make the whole file look like another encoding.
    """
    raw.seek(0)
    keep_ascii = b"\0" in raw.readline(_BLOCK_BYTES) + raw.read(1)  # As in UTF-16 and UTF-32.
    raw.seek(0)
    sample, high_bytes = bytearray(), 0
    for line in iter(partial(raw.readline, _BLOCK_BYTES), b""):
        if keep_ascii or not line.isascii():
            sample += line
            high_bytes += len(line) - len(line.decode("ascii", "ignore"))
            if high_bytes >= _SAMPLE_HIGH_BYTES or len(sample) >= _MAX_SAMPLE_BYTES:
                break
    return sample + raw.read(-len(sample) % 4)  # chardet needs whole UTF-32 code units.


def _first_undecodable_line(raw: IO[bytes], encoding: str) -> int | None:
    raw.seek(0)
    decoder = codecs.getincrementaldecoder(encoding)()
    line = 1
    while True:
        block = raw.read(_BLOCK_BYTES)
        before = decoder.getstate()
        try:
            line += decoder.decode(block, final=not block).count("\n")
        except UnicodeError as error:
            decoder.setstate(before)
            decoder.errors = "ignore"
            unread = len(error.object) - error.start if isinstance(error, UnicodeDecodeError) else 0
            good = block[: max(0, len(block) - unread)]
            return line + (decoder.decode(good).count("\n") if unread else 0)
        if not block:
            return None
