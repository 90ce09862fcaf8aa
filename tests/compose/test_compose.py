"""The compose files are valid, and their commands make a working deployment."""

import json
import os
import re
import shutil
import subprocess
import sys
from functools import partial

import httpx
import pytest
import redis
import yaml

from blackboard import connect
from tests.compose.local_compose import COMPOSE, LocalCompose
from tests.redis_servers import until
from tests.waits import eventually, listed

FILES = ["compose.yaml", "ha.yaml"]

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs many loopback addresses")


def compose_program():
    """Skips the test without one, unless `BLACKBOARD_TEST_REQUIRE` lists compose."""
    for program in (["docker", "compose"], ["docker-compose"]):
        if shutil.which(program[0]) and not subprocess.run([*program, "version"]).returncode:
            return program
    is_required = "compose" in os.environ.get("BLACKBOARD_TEST_REQUIRE", "").split(",")
    return (pytest.fail if is_required else pytest.skip)("Docker Compose is not installed")


@pytest.mark.parametrize("file", FILES)
def test_docker_compose_accepts_the_file(tmp_path, file):
    folder = LocalCompose(file, tmp_path).files
    command = [*compose_program(), "-f", file, "config", "--format", "json"]
    env = os.environ | {"MAXMEMORY": "5gb"}
    printed = subprocess.run(command, cwd=folder, env=env, stdout=subprocess.PIPE, check=True)
    services = json.loads(printed.stdout)["services"]
    stores = [service for name, service in services.items() if name.startswith("redis")]
    assert {service["environment"]["MAXMEMORY"] for service in stores} == {"5gb"}


def test_the_image_can_serve_mcp():
    (extras,) = re.findall(r"^ARG EXTRAS=(.+)$", (COMPOSE / "Dockerfile").read_text(), re.M)
    assert "mcp" in extras.split(",")


def test_redis_and_its_sentinels_start_with_new_secrets_on_old_volumes(tmp_path):
    services = ["redis-1", "redis-2", "sentinel-1"]

    def call(service, *command, password=None):
        port = 6379 if "redis" in service else 26379
        password = password or stack.secret("redis_password")
        url = f"redis://:{password}@{stack.addresses[service]}:{port}"
        with redis.Redis.from_url(url, protocol=2) as client:
            return client.execute_command(*command)

    def start_all():
        for service in services:
            stack.start(service)
            until(partial(call, service, "PING"), 30)

    with LocalCompose("ha.yaml", tmp_path) as stack:
        start_all()
        old = stack.secret("redis_password")
        call("redis-1", "SET", "key", "kept")
        # As after a failover, which leaves the password in the files in several forms.
        call("redis-1", "CONFIG", "REWRITE")
        call("redis-2", "CONFIG", "REWRITE")
        call("sentinel-1", "SENTINEL", "FLUSHCONFIG")
        for service in reversed(services):
            stack.kill(service)
        stack.renew_secrets()
        stack.variables["MAXMEMORY"] = "3gb"
        start_all()

        assert call("redis-1", "GET", "key") == b"kept"
        assert call("redis-1", "INFO")["maxmemory"] == 3 * 2**30
        until(lambda: call("redis-2", "INFO")["master_link_status"] == "up")
        # A sentinel learns the id from INFO, which takes the password.
        run_id = call("redis-1", "INFO")["run_id"].encode()
        until(lambda: run_id in call("sentinel-1", "SENTINEL", "MASTER", "blackboard"))
        for service in ("redis-1", "sentinel-1"):
            with pytest.raises(redis.AuthenticationError):
                call(service, "PING", password=old)


@pytest.mark.parametrize("file", FILES)
def test_no_service_runs_as_root_or_is_open_to_other_machines(file):
    assert re.findall(r"^USER (.+)$", (COMPOSE / "Dockerfile").read_text(), re.M) == ["10001"]
    for service in yaml.safe_load((COMPOSE / file).read_text())["services"].values():
        is_ours = service["image"] == "agent-blackboard:local"
        assert service.get("user", "10001" if is_ours else "root") != "root"
        assert all(port.startswith("127.0.0.1:") for port in service.get("ports", []))


def operator(stack, service):
    return connect(url=f"{stack.addresses[service]}:7477", token=stack.secret("admin_token"))


async def test_one_node_runs_the_demo_team(tmp_path):
    with LocalCompose("compose.yaml", tmp_path) as stack:
        stack.up()
        async with operator(stack, "blackboard") as board:
            cause = await eventually(lambda: board.get("checkout/inc-1", "root_cause"), 120)
        assert cause == "database"


async def test_the_ha_stack_survives_losing_a_primary_a_gateway_and_a_controller(tmp_path):
    with LocalCompose("ha.yaml", tmp_path) as stack:
        stack.up()

        def get(service, port, path, **options):
            url = f"http://{stack.addresses[service]}:{port}{path}"
            return httpx.get(url, timeout=60, trust_env=False, **options)

        def knows_both_replicas(sentinel):
            address, password = stack.addresses[sentinel], stack.secret("redis_password")
            with redis.Redis(address, 26379, password=password, protocol=2) as client:
                return client.info("sentinel")["master0"]["slaves"] == 2

        async with operator(stack, "proxy" if stack.can_run("proxy") else "gateway-2") as board:
            await board.observe("before", "state", "up")
            token = {"Authorization": f"Bearer {stack.secret('metrics_token')}"}
            exposed = get("gateway-1", 7477, "/metrics", headers=token).text
            for name in re.findall(r"blackboard_\w+", (COMPOSE / "alerts.yml").read_text()):
                assert f"# TYPE {name} " in exposed
            if stack.can_run("prometheus"):
                query = {"query": "sum(blackboard_redis_up) == 4"}
                await eventually(
                    lambda: get("prometheus", 9090, "/api/v1/query", params=query).json()["data"][
                        "result"
                    ]
                )
            await eventually(lambda: all(knows_both_replicas(f"sentinel-{n}") for n in (1, 2, 3)))
            for service in ("redis-1", "gateway-1", "controller-1"):
                stack.kill(service)
            await board.observe("after", "state", "up")
            await board.settle(60)
            assert [o.subject for o in await listed(board.observations())] == ["before", "after"]
