import json
import os
import signal
import stat
import subprocess
import sys
from contextlib import suppress

import anyio
import psutil
import pytest
import redis

from blackboard.model.errors import SetupError
from namespaces.embedded import embedded_redis
from namespaces.erasure import files
from namespaces.redis.client import open_redis

DAEMON = """
import signal, sys, anyio, redis
from namespaces.embedded import embedded_redis

async def main():
    async with embedded_redis(sys.argv[1]) as server:
        redis.Redis.from_url(server.url).set("kept", "yes")
        print(server.pid, flush=True)
        await anyio.sleep_forever()

signal.signal(signal.SIGINT, signal.default_int_handler)
anyio.run(main)
"""


def execute(server, *command):
    with redis.Redis.from_url(server.url, decode_responses=True) as client:
        return client.execute_command(*command)


async def until(condition):
    with anyio.fail_after(60):
        while True:
            try:
                if condition():
                    return
            except redis.ConnectionError:
                pass
            await anyio.sleep(0.01)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def start_daemon(folder):
    daemon = subprocess.Popen(
        [sys.executable, "-c", DAEMON, folder],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    with daemon.stdout:
        return daemon, int(daemon.stdout.readline())


def stored_bytes(folder):
    while True:
        with suppress(FileNotFoundError):  # Another rewrite replaced a file meanwhile.
            return b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())


async def test_it_is_durable_private_and_gone_afterwards(tmp_path):
    tmp_path.chmod(0o755)
    async with embedded_redis(tmp_path) as server:
        with redis.Redis.from_url(server.url, decode_responses=True) as client:
            settings = client.config_get()
        assert (settings["appendonly"], settings["appendfsync"]) == ("yes", "always")
        assert (settings["maxmemory-policy"], settings["save"]) == ("noeviction", "")
        assert psutil.Process(server.pid).net_connections("inet") == []
        assert stat.S_IMODE(tmp_path.stat().st_mode) == 0o700
        assert int((tmp_path / "redis.pid").read_text()) == server.pid
        assert os.getsid(server.pid) != os.getsid(0)
    assert not psutil.pid_exists(server.pid)
    assert not (tmp_path / "redis.pid").exists()


@pytest.mark.parametrize("name", ["x" * 200, 'it\'s "my" data #1? 100%', "données 数据"])
async def test_any_folder_name_works(tmp_path, name):
    async with embedded_redis(tmp_path / name) as server:
        execute(server, "SET", "kept", "yes")
    assert not os.path.lexists(server.url.removeprefix("unix://"))
    async with embedded_redis(tmp_path / name) as server:
        assert execute(server, "GET", "kept") == "yes"


async def test_a_second_daemon_is_rejected_and_the_first_keeps_running(tmp_path):
    async with embedded_redis(tmp_path) as first:
        with pytest.raises(SetupError, match=rf"Another .* \(process {os.getpid()}\)"):
            async with embedded_redis(tmp_path):
                pass
        assert execute(first, "PING")
        assert int((tmp_path / "redis.pid").read_text()) == first.pid


async def test_a_file_or_a_shared_folder_is_rejected(tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared").chmod(0o1777)
    for name in ("file", "shared"):
        with pytest.raises(SetupError, match="cannot be the data folder"):
            async with embedded_redis(tmp_path / name):
                pass
    assert stat.S_IMODE((tmp_path / "shared").stat().st_mode) == 0o1777


async def test_the_callers_error_is_not_wrapped(tmp_path):
    with pytest.raises(KeyError):
        async with embedded_redis(tmp_path) as server:
            raise KeyError
    assert not psutil.pid_exists(server.pid)


async def test_a_killed_redis_comes_back_with_its_data(tmp_path):
    async with embedded_redis(tmp_path) as server:
        for start in range(1, 4):
            execute(server, "INCR", "starts")
            killed = server.pid
            os.kill(killed, signal.SIGKILL)
            await until(lambda killed=killed: server.pid != killed and execute(server, "PING"))
            assert execute(server, "GET", "starts") == str(start)
            assert int((tmp_path / "redis.pid").read_text()) == server.pid


@pytest.mark.parametrize("redis_too", [False, True])
async def test_it_starts_after_the_daemon_was_killed(tmp_path, redis_too):
    daemon, orphan = start_daemon(tmp_path)
    daemon.kill()
    daemon.wait()
    if redis_too:
        os.kill(orphan, signal.SIGKILL)
    async with embedded_redis(tmp_path) as server:
        assert execute(server, "GET", "kept") == "yes"
        await until(lambda: is_gone(orphan))


async def test_ctrl_c_leaves_no_redis(tmp_path):
    daemon, pid = start_daemon(tmp_path)
    os.killpg(daemon.pid, signal.SIGINT)
    daemon.wait()
    assert is_gone(pid)


@pytest.mark.parametrize(
    "tail",
    [b"*3\r\n$3\r\nSET\r\n$4\r\nto", b"\0" * 70_000, b"*1\r\n$5\r\nMULTI\r\n*3\r\n$3\r\nS\0\0\0"],
    ids=["cut", "zeros", "script"],
)
async def test_a_torn_last_write_is_dropped(tmp_path, tail):
    async with embedded_redis(tmp_path) as server:
        execute(server, "SET", "kept", "yes")
    with next(tmp_path.glob("appendonlydir/*.incr.aof")).open("ab") as file:
        file.write(tail)
    async with embedded_redis(tmp_path) as server:
        assert execute(server, "KEYS", "*") == ["kept"]


async def test_corruption_before_the_end_is_rejected_and_left_alone(tmp_path):
    async with embedded_redis(tmp_path) as server:
        execute(server, "SET", "kept", "yes")
    file = next(tmp_path.glob("appendonlydir/*.incr.aof"))
    damaged = b"damage" + file.read_bytes()
    file.write_bytes(damaged)
    with pytest.raises(SetupError, match="-check-aof"):
        async with embedded_redis(tmp_path):
            pass
    assert file.read_bytes() == damaged


async def test_a_folder_from_a_newer_program_is_rejected(tmp_path):
    async with embedded_redis(tmp_path):
        pass
    record = json.loads((tmp_path / "redis.json").read_text())
    (tmp_path / "redis.json").write_text(json.dumps(record | {"version": [99, 0, 1]}))
    with pytest.raises(SetupError, match=r"written by \w+ 99\.0\.1.*BLACKBOARD_REDIS_SERVER"):
        async with embedded_redis(tmp_path):
            pass


async def test_a_rewrite_removes_erased_bytes(tmp_path):
    async def erase(server, marker, already_rewriting=False):
        execute(server, "SET", "key", marker)
        entry = execute(server, "XADD", "stream", "*", "field", marker)
        execute(server, "XADD", "stream", "*", "field", "stays")
        if already_rewriting:
            execute(server, "BGREWRITEAOF")
        execute(server, "DEL", "key")
        execute(server, "XDEL", "stream", entry)
        async with open_redis(server.url) as client:
            assert await files.rewrite(client)
        assert marker.encode() not in stored_bytes(tmp_path)

    (tmp_path / "temp-rewriteaof-1.aof").write_text("marker-0")
    async with embedded_redis(tmp_path) as server:
        await erase(server, "marker-0", already_rewriting=True)
        async with anyio.create_task_group() as group:
            for number in range(1, 4):
                group.start_soon(erase, server, f"marker-{number}")
    assert stored_bytes(tmp_path).count(b"stays") == 4
