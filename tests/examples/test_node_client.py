"""The Node client of docs/examples, against a real daemon."""

import json
import shutil
import subprocess
from contextlib import asynccontextmanager
from pathlib import Path

import anyio
import pytest
from anyio.streams.buffered import BufferedByteReceiveStream

from tests.proxy import proxy_to
from tests.waits import listed

CLIENT = Path(__file__).parents[2] / "docs/examples/client.mjs"
pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")


@pytest.fixture(scope="module")
def node():
    for command in (["node"], ["node", "--experimental-websocket"]):
        if subprocess.run([*command, "-e", "WebSocket"], capture_output=True).returncode == 0:
            return command
    pytest.skip("This Node has no WebSocket: it takes 20.10 or later")


@pytest.fixture
def script(node, server, board):
    """Runs code that has a `client`, and gives a function that reads what it next prints."""

    @asynccontextmanager
    async def run(code, **options):
        options = {"url": server.url, "token": server.token, "board": board.name} | options
        program = f"""
            import {{ Client }} from {json.dumps(CLIENT.as_uri())};
            const client = new Client({json.dumps(options)});
            const print = (value) => console.log(JSON.stringify(value));
            {code}
            client.close();
        """
        command = [*node, "--input-type=module", "-e", program]
        with anyio.fail_after(120):
            async with await anyio.open_process(command, stderr=None) as process:
                lines = BufferedByteReceiveStream(process.stdout)

                async def printed():
                    return json.loads(await lines.receive_until(b"\n", 1 << 20))

                try:
                    yield printed
                except BaseException:
                    process.kill()
                    raise
        assert process.returncode == 0

    return run


async def test_the_example_observes_reads_and_subscribes(node, server, board):
    token = await board.create_token("my-agent")
    env = server.env | {"BLACKBOARD_TOKEN": token.secret, "BLACKBOARD_BOARD": board.name}
    why, event = (await anyio.run_process([*node, CLIENT], env=env)).stdout.decode().splitlines()
    assert why == (await board.topic("checkout", "root_cause")).why
    assert event == "1 observation.added my-agent dns"


async def test_a_write_whose_reply_is_lost_is_applied_once(script, server, board):
    code = 'print(await client.write("observe", {subject: "s", attribute: "a", value: "once"}));'
    async with proxy_to(server) as proxy:
        proxy.lose_reply_with(b'"once"')
        async with script(code, url=proxy.url) as printed:
            answer = await printed()
    assert proxy.lost == 1
    assert [observation.id for observation in await listed(board.observations())] == [answer["id"]]


async def test_a_subscription_resumes_without_a_gap_or_a_repeat(script, server, board):
    code = """
        for await (const { value } of client.subscribe({ types: ["observation.*"], after: 0 })) {
          print(value);
          if (value === "push 9") break;
        }
    """
    async with proxy_to(server) as proxy, script(code, url=proxy.url) as printed:
        proxy.lose_reply_with(b"push 5")
        # One push at a time, and more of them than the server sends unacknowledged.
        for number in range(10):
            await board.observe("s", "a", f"push {number}")
            assert await printed() == f"push {number}"
    assert proxy.lost == 1


async def test_a_subscription_from_now_loses_nothing_with_its_first_push(script, server, board):
    code = """
        const events = client.subscribe({ types: ["observation.*"] });
        const first = events.next();
        await client.call("events");
        print("listening");
        print((await first).value.value);
    """
    await board.observe("s", "a", "before")
    async with proxy_to(server) as proxy, script(code, url=proxy.url) as printed:
        await printed()
        proxy.lose_reply_with(b"afterwards")
        await board.observe("s", "a", "afterwards")
        assert await printed() == "afterwards"
    assert proxy.lost == 1


async def test_it_reconnects_after_a_server_restart(script, start_daemon):
    daemon = start_daemon()
    code = """
        for await (const { value } of client.subscribe({ after: 0, types: ["observation.*"] })) {
          print(value);
          if (value === 2) break;
        }
    """
    async with script(code, url=daemon.url, token=daemon.token, board="ops") as printed:
        for number in (1, 2):
            async with daemon.connect("ops") as board:
                await board.observe("s", "a", number)
            assert await printed() == number
            if number == 1:
                await daemon.restart()


@pytest.mark.parametrize(
    ("options", "code"), [({}, "invalid_input"), ({"token": "bb_unknown"}, "unauthorized")]
)
async def test_an_error_is_thrown_and_not_retried(script, options, code):
    program = 'await client.call("topic", {}).catch((error) => print(error.code));'
    async with script(program, **options) as printed:
        assert await printed() == code
