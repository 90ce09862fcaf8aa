import subprocess
import sys

import httpx
import pytest

FRAMEWORKS = ["anthropic", "crewai", "langchain_core", "langgraph", "mcp"]


@pytest.fixture
def without_frameworks(tmp_path):
    """Variables under which no framework can be imported, installed or not."""
    for name in FRAMEWORKS:
        (tmp_path / f"{name}.py").write_text(f"raise ModuleNotFoundError('No module {name}')")
    return {"PYTHONPATH": str(tmp_path)}


def test_a_missing_extra_names_its_install_command(without_frameworks):
    code = """if True:
        import importlib, sys
        for name in sys.argv[1:]:
            try:
                importlib.import_module(f"blackboard.integrations.{name}")
            except ImportError as error:
                print(error.code, error)"""
    extras = ["anthropic", "crewai", "langgraph", "mcp"]
    command = [sys.executable, "-c", code, *extras]
    lines = subprocess.check_output(command, env=without_frameworks, text=True).splitlines()
    for name, line in zip(extras, lines, strict=True):
        assert line.startswith("setup_error")
        assert f'pip install ".[{name}]"' in line


def test_without_its_extra_the_daemon_serves_and_mcp_says_what_to_install(
    without_frameworks, start_daemon
):
    daemon = start_daemon(env=without_frameworks)
    headers = {"Authorization": f"Bearer {daemon.token}"}
    response = httpx.post(f"{daemon.url}/mcp", json={}, headers=headers, timeout=60)
    assert response.status_code == 501
    assert 'pip install ".[mcp]"' in response.json()["error"]["message"]
    command = [sys.executable, "-m", "blackboard", "mcp", "--name", "a"]
    result = subprocess.run(command, env=without_frameworks, capture_output=True, text=True)
    assert result.returncode == 1
    assert 'pip install ".[mcp]"' in result.stderr
    assert "Traceback" not in result.stderr
