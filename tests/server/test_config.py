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
