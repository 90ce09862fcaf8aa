import gzip

import pytest

from blackboard.cli.files.text import open_text, read_text
from blackboard.model.errors import InvalidInput

WESTERN = "source,note\nJosé,Größe über 5 € – “café”\n"


def saved(tmp_path, content):
    (tmp_path / "file").write_bytes(content)
    return tmp_path / "file"


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le"]
)
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_unicode_reads_the_same_in_every_form(tmp_path, capsys, encoding, ending):
    text = WESTERN + "李,🙂\n"
    assert read_text(saved(tmp_path, text.replace("\n", ending).encode(encoding))) == text
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", WESTERN),
        ("cp1252", "a,é\n"),
        ("cp1252", "a,São João da informação\n"),
        ("mac_roman", "source,note\nJosé,Müller était là\n"),
        ("cp850", "source,note\nJosé,Müller était là\n"),
        ("cp1250", "source,note\nPaweł,Usługa nie działa, zażółć gęślą jaźń\n"),
        ("cp1251", "source,note\nИван,Сервер не отвечает на запросы уже второй день\n"),
        ("cp932", "source,note\n田中,サーバーが応答しません。データベースを確認してください\n"),
    ],
)
def test_an_older_encoding_is_detected_and_named(tmp_path, capsys, encoding, text):
    assert read_text(saved(tmp_path, text.encode(encoding))) == text
    assert "--encoding" in capsys.readouterr().err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "utf-32"])
@pytest.mark.parametrize("row", ["plain,row\n", "上下,服务器没有响应\n"])
def test_a_file_longer_than_the_sample_keeps_its_encoding(tmp_path, encoding, row):
    text = "source,note\n" + row * 9000
    assert read_text(saved(tmp_path, text.encode(encoding))) == text


def test_a_stray_nul_does_not_make_a_file_binary(tmp_path):
    assert read_text(saved(tmp_path, b"source,note\na,b\0\n")) == "source,note\na,b\0\n"


def test_an_accent_far_into_the_file_decides_the_encoding(tmp_path):
    text = "plain,row\n" * 300_000 + "José,x\n"
    assert read_text(saved(tmp_path, text.encode("cp1252"))) == text


def test_a_named_encoding_overrides_detection(tmp_path):
    assert read_text(saved(tmp_path, "ğış".encode("cp1254")), "cp1254") == "ğış"
    for name in ("klingon", "base64"):
        with pytest.raises(InvalidInput, match="not an encoding"):
            read_text(tmp_path / "file", name)


def test_damaged_utf8_is_rejected_by_line_and_not_garbled(tmp_path):
    with pytest.raises(InvalidInput, match="line 3: this is not UTF-8"):
        read_text(saved(tmp_path, WESTERN.encode() + b"caf\xe9\n"))


def test_a_byte_order_mark_is_dropped_when_the_encoding_is_named(tmp_path):
    assert read_text(saved(tmp_path, WESTERN.encode("utf-8-sig")), "utf-8") == WESTERN


def test_a_gzipped_file_can_be_read_twice(tmp_path):
    with open_text(saved(tmp_path, gzip.compress(WESTERN.encode("utf-16")))) as file:
        first = file.read()
        file.seek(0)
        assert first == file.read() == WESTERN


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"PK\x03\x04rest", "is a workbook"),
        (bytes(range(256)) * 9, "is not text"),
        (gzip.compress(b"cut short" * 99, mtime=0)[:-9], "cannot be read"),
    ],
)
def test_what_is_not_text_is_named(tmp_path, content, cause):
    with pytest.raises(InvalidInput, match=cause):
        read_text(saved(tmp_path, content))


def test_a_missing_file_or_a_folder_is_named(tmp_path):
    for path in (tmp_path / "missing", tmp_path):
        with pytest.raises(InvalidInput, match="cannot be read"):
            read_text(path)
