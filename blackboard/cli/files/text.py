"""Decodes a text file however it was saved. The path `-` stands for standard input."""

import codecs
import io
import os
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from blackboard.cli import output
from blackboard.model.errors import InvalidInput

_BLOCK = 1 << 20
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_NOT_TEXT = {
    b"PK\x03\x04": "a workbook, a document or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel or Word file",
    b"%PDF-": "a PDF",
    b"PAR1\x15": "a Parquet file",
    b"SQLite format 3\0": "a database",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
}
_LATIN = ("cp1252", "cp1250", "mac_roman", "cp850")
_OTHER_SCRIPTS = "cp1251 koi8_r cp866 cp1253 cp1255 cp1256 cp874 cp932 euc_jp gb18030 big5 cp949"
_LETTER = r"[^\W\d_]"
# What a wrong choice among the Latin code pages leaves behind, and real text seldom has.
_ODD = re.compile(
    rf"(?<={_LETTER})[^\x00-\x7f\w’‘´–—·…\xa0\xad](?={_LETTER})"
    rf"|(?<=[a-z])[À-ÞŒŠŽŸ]|[³¹¼½¾£¥](?={_LETTER})|[‚ƒ†‡ˆ˜‹›¤¦¨¬¯¸ˇ˘˙˛˝∞-◊ﬁﬂ]|[À-ɏ]{{5}}"
)


def name_of(path: str | os.PathLike[str]) -> str:
    """What to call the file in a message."""
    return "standard input" if str(path) == "-" else str(path)


def read_text(path: str | os.PathLike[str], encoding: str | None = None) -> str:
    """The whole text, with every kind of line ending as `\\n`. Refuses as `open_text` does."""
    with open_text(path, encoding, newline=None) as file:
        return file.read()


@contextmanager
def open_text(
    path: str | os.PathLike[str], encoding: str | None = None, *, newline: str | None = None
) -> Iterator[io.TextIOWrapper]:
    """Opens a file, gzipped or not, in bounded memory. It can be read again after `seek(0)`.

    Without an `encoding`, a Unicode file is recognised, and for any other the guess is told on
    standard error. All of the file is checked first: `InvalidInput` names a line that cannot be
    decoded, and says so if the file is missing or is not text.
    """
    name = name_of(path)
    with ExitStack() as stack:
        try:
            raw = _seekable(path, stack)
            encoding = _checked(raw, name, encoding)
        except (OSError, EOFError, zlib.error) as error:
            cause = getattr(error, "strerror", None) or error
            raise InvalidInput(f"{name} cannot be read: {cause}.") from None
        raw.seek(0)
        yield stack.enter_context(io.TextIOWrapper(raw, encoding, newline=newline))


def _seekable(path: str | os.PathLike[str], stack: ExitStack) -> Any:
    piped = str(path) == "-"
    raw: IO[bytes] = sys.stdin.buffer if piped else stack.enter_context(Path(path).open("rb"))  # noqa: SIM115
    if piped or not raw.seekable():
        raw = _copy(raw, stack)
    packed = raw.read(3) == b"\x1f\x8b\x08"
    raw.seek(0)
    if packed:
        import gzip

        return _copy(gzip.GzipFile(fileobj=raw, mode="rb"), stack)
    return raw


def _copy(stream: Any, stack: ExitStack) -> IO[bytes]:
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(stream, copy)
    copy.seek(0)
    return copy


def _checked(raw: IO[bytes], name: str, encoding: str | None) -> str:
    head = raw.read(4096)
    for mark, kind in _NOT_TEXT.items():
        if head.startswith(mark):
            raise InvalidInput(f"{name} is {kind}, not text. Save or export it as text or CSV.")
    marked = next((named for mark, named in _MARKS if head.startswith(mark)), None)
    declared = marked or (_known(encoding) if encoding else _wide_encoding(head))
    if declared is None and len(re.findall(rb"[\0-\x08\x0e-\x19]", head)) > 4 + len(head) // 20:
        raise InvalidInput(f"{name} is not text. Save or export it as text or CSV.")
    chosen = declared or "utf-8"
    bad_line = _first_bad_line(raw, chosen)
    if bad_line and declared is None and (guess := _legacy_encoding(raw)):
        chosen, bad_line = guess, _first_bad_line(raw, guess)
        if not bad_line:
            output.notice(f"{name} is not UTF-8; reading it as {guess}. If wrong, pass --encoding.")
    if bad_line:
        raise InvalidInput(
            f"{name}, line {bad_line}: this is not {chosen.removesuffix('-sig').upper()} text. "
            "Save the whole file as UTF-8, or name its encoding with --encoding.",
            line=bad_line,
        )
    return chosen


def _known(encoding: str) -> str:
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise InvalidInput(
            f'"{encoding}" is not an encoding. Name one such as utf-8, cp1252 or shift_jis.'
        ) from None
    return encoding


def _wide_encoding(head: bytes) -> str | None:
    """UTF-16 or UTF-32 without a mark, from where the zeros of its ASCII characters fall."""
    zeros = [head[place::4].count(0) * 4 / max(1, len(head)) for place in range(4)]
    if min(zeros[2:]) > 0.9 and zeros[0] < 0.1:
        return "utf-32-le"
    if min(zeros[:2]) > 0.9 and zeros[3] < 0.1:
        return "utf-32-be"
    even, odd = zeros[0] + zeros[2], zeros[1] + zeros[3]
    if max(even, odd) > 0.4 and min(even, odd) < max(even, odd) / 8:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _first_bad_line(raw: IO[bytes], encoding: str) -> int | None:
    raw.seek(0)
    decoder = codecs.getincrementaldecoder(encoding)()
    line = 1
    while True:
        block = raw.read(_BLOCK)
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


def _legacy_encoding(raw: IO[bytes]) -> str | None:
    raw.seek(0)
    sample = bytearray()
    while len(sample) < 1 << 16 and (line := raw.readline(_BLOCK)):
        if not line.isascii():
            sample += line
    as_utf8 = sample.decode("utf-8", "replace")
    broken = as_utf8.count("\ufffd")
    if len(re.findall(r"[^\0-\x7f]", as_utf8)) >= 2 * broken:
        return None  # UTF-8 with damage: any other reading would garble the good part.
    oddities = {}
    for encoding in _LATIN:
        text = sample.decode(encoding, "replace")
        if "\ufffd" not in text:
            oddities[encoding] = len(_ODD.findall(text))
    latin = min(oddities, key=oddities.__getitem__)
    # Latin text has accents among plain letters; other scripts come in runs of high bytes.
    in_runs = sum(map(len, re.findall(rb"(?:[\x80-\xff][\x40-\x7e]?){2,}[\x80-\xff]", sample)))
    if in_runs < broken / 2:
        return latin
    from charset_normalizer import from_bytes

    best = from_bytes(bytes(sample), cp_isolation=_OTHER_SCRIPTS.split()).best()
    if best is not None and oddities[latin]:
        return best.encoding
    return None if oddities[latin] else latin
