import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from blackboard.model.errors import SetupError
from namespaces.embedded import find_redis_server
from namespaces.embedded.program import PINNED_VERSION, Program


@pytest.fixture
def bare_machine(tmp_path, monkeypatch):
    """No Redis on PATH, and an empty cache."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("BLACKBOARD_REDIS_SERVER", raising=False)
    return tmp_path


def fake_program(path, version_line):
    path.write_text(f"#!/bin/sh\necho '{version_line}'\n")
    path.chmod(0o755)
    return path


def test_a_server_on_path_is_used_unless_it_is_too_old(bare_machine):
    fake_program(bare_machine / "redis-server", "Redis server v=6.2.6 sha=0")
    valkey = fake_program(bare_machine / "valkey-server", "Valkey server v=8.0.1 sha=0")
    assert find_redis_server() == valkey
    recent = fake_program(bare_machine / "redis-server", "Redis server v=7.0.15 sha=0")
    assert find_redis_server() == recent


def test_a_configured_server_that_is_too_old_is_an_error(bare_machine, monkeypatch):
    configured = fake_program(bare_machine / "mine", "Redis server v=6.2.6 sha=0")
    monkeypatch.setenv("BLACKBOARD_REDIS_SERVER", str(configured))
    with pytest.raises(SetupError, match=r"which is Redis 6\.2\.6"):
        find_redis_server()
    fake_program(configured, "Redis server v=8.2.0 sha=0")
    assert find_redis_server() == configured


def test_the_offline_error_says_how_to_install_redis(bare_machine, monkeypatch):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        channel = f"http://127.0.0.1:{unanswered.getsockname()[1]}/channel"
        monkeypatch.setenv("BLACKBOARD_CONDA_CHANNEL", channel)
        with pytest.raises(SetupError, match=r"apt install redis-server.*brew install redis"):
            find_redis_server()


@pytest.mark.skipif(sys.platform != "linux", reason="XDG_CACHE_HOME moves the cache only on Linux")
def test_two_processes_share_one_download_and_replace_a_partial_one(bare_machine):
    partial = bare_machine / f"cache/blackboard/redis-{PINNED_VERSION}/bin"
    partial.mkdir(parents=True)
    fake_program(partial / "redis-server", "Redis server v=7.0.0 half-installed")
    code = "from namespaces.embedded import find_redis_server as find; print(find())"
    both = [
        subprocess.Popen(
            [sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )
        for _ in range(2)
    ]
    paths, messages = zip(*(process.communicate() for process in both), strict=True)
    if "error sending request" in messages[0] and not os.environ.get("CI"):
        pytest.skip("conda-forge cannot be reached")
    assert set(paths) == {f"{partial / 'redis-server'}\n"}, messages
    assert "".join(messages).count("No Redis 7+ on PATH: downloading") == 1
    assert PINNED_VERSION in subprocess.getoutput(f"'{paths[0].strip()}' --version")


@pytest.mark.parametrize(
    ("writer", "reader", "opens"),
    [
        ("Redis 7.2.11", "Redis 7.2.4", True),
        ("Redis 7.2.11", "Redis 8.0.0", True),
        ("Redis 7.2.11", "Redis 7.0.15", False),
        ("Redis 7.2.11", "Valkey 8.0.1", True),
        ("Redis 7.4.0", "Valkey 9.0.0", False),
        ("Valkey 8.0.1", "Redis 7.2.11", True),
        ("Valkey 9.0.0", "Redis 8.2.0", False),
    ],
)
def test_file_compatibility_between_versions(writer, reader, opens):
    def program(text):
        name, version = text.split()
        return Program(Path(name), name, tuple(map(int, version.split("."))))

    assert program(reader).can_open_files_of(program(writer)) is opens
