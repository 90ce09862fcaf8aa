import pytest

from blackboard import SetupError
from blackboard.server import config


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_config_file_may_end_its_lines_in_any_way(tmp_path, ending):
    (tmp_path / "c.toml").write_text("[limits]\nnesting = 9\n", newline=ending)
    assert config.read_settings(tmp_path / "c.toml").limits.nesting == 9


def test_the_error_names_a_no_break_space(tmp_path):
    (tmp_path / "c.toml").write_text("[limits]\nnesting =\xa09\n", encoding="utf-8")
    with pytest.raises(SetupError, match=r"line 2.*no-break space"):
        config.read_settings(tmp_path / "c.toml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_secret_reads_the_same_in_every_unicode_encoding(tmp_path, encoding):
    (tmp_path / "url").write_bytes("redis://:hünter2@db\r\n".encode(encoding))
    assert config.read_secret(tmp_path / "url", "Redis file") == "redis://:hünter2@db"


def test_a_secret_in_a_legacy_code_page_is_rejected_and_not_guessed(tmp_path):
    (tmp_path / "url").write_bytes("redis://:hünter2@db\r\n".encode("cp1252"))
    with pytest.raises(SetupError, match="Save it as UTF-8"):
        config.read_secret(tmp_path / "url", "Redis file")
