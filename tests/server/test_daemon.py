"""What an operator relies on: probes, metrics, logs, traces, secrets, TLS and `doctor`."""

import json
import logging
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import anyio
import httpx
import pytest
import trustme
from anyio.to_thread import run_sync
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from blackboard import Agent, SetupError, Unavailable, connect
from blackboard._logs import JsonLines
from blackboard.cli.diagnostics import summarized
from blackboard.model.limits import Limits
from blackboard.server import config, web
from blackboard.server import daemon as server_daemon
from tests.metrics import scrape
from tests.redis_servers import Redis
from tests.waits import eventually

SECRET = "0123456789abcdef" * 2


def status(daemon, path, token=None):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return httpx.get(daemon.url + path, headers=headers, timeout=60, trust_env=False).status_code


async def doctor(daemon, *arguments):
    command = [sys.executable, "-m", "blackboard", "doctor", "--json", *map(str, arguments)]
    done = await run_sync(lambda: subprocess.run(command, env=daemon.env, capture_output=True))
    checks = [json.loads(line) for line in done.stdout.splitlines()]
    return done.returncode, [f"{c['state']} {c['about']}: {c['message']}" for c in checks]


async def test_metrics_and_the_doctor_show_what_is_stuck(server, board, team, agent_options):
    agent = Agent("fixer", attempts=1, **agent_options)

    @agent.on("observation.added", source="a")
    async def fix(task):
        raise RuntimeError("no luck")

    async with agent.running():
        await team["a"].observe("checkout", "cause", "dns")
        await team["b"].observe("checkout", "cause", "disk")
        await board.settle()
    await team["a"].observe("other", "cause", "dns")
    await board.settle(tasks=False)

    viewer = await board.create_token("watcher", role="viewer", boards=[board.name])
    found = scrape(server, viewer.secret)
    assert {key[1] for key in found if key[0] == "board_events"} == {board.name}
    assert found["board_events", board.name] == (await board.summary()).seq
    assert found["board_open_conflicts", board.name] == 1
    assert found["board_lag_events", board.name] == 0
    assert [found["board_tasks", "fixer", board.name, s] for s in ("dead", "ready")] == [1, 1]
    assert found["requests_total", "observe"] >= 3
    assert found["connections"] >= 6
    agents = await board.create_token("an-agent")
    assert [status(server, "/metrics", t) for t in (None, "x", agents.secret)] == [401, 401, 403]

    code, output = await doctor(server, "--board", board.name)
    assert code == 0
    assert any('"fixer" has 1 dead task' in line for line in output), output
    assert any("1 ready task and no process" in line for line in output), output


def test_the_doctor_sums_up_thousands_of_boards_and_hides_no_problem():
    results = {f"board {number}": [] for number in range(2000)}
    for number in range(100):
        results[f"board {number}"] = [("warning", "A dead task.")]
    results["board 1999"] = [("warning", "A dead task."), ("problem", "No controller.")]
    lines = [f"{c.state} {c.about}: {c.message}" for c in summarized(results)]
    assert len(lines) == 14
    assert 'problem board "board 1999": No controller.' in lines[:2]
    assert lines[-2].startswith("warning boards: 90 more boards have a warning")
    assert lines[-1] == "ok boards: Nothing is stuck on 1,899 of 2,000."


async def test_an_idle_http_connection_outlasts_a_load_balancers(monkeypatch):
    assert web.KEEP_ALIVE_SECONDS > 600
    # The setting is in effect if it also works when it is short. uvicorn's own is 5 s.
    monkeypatch.setattr(web, "KEEP_ALIVE_SECONDS", 0.01)
    with web.listen("127.0.0.1", 0) as listener:
        async with (
            web.serving([], None, listener, Limits()),
            await anyio.connect_tcp(*listener.getsockname()) as stream,
        ):
            await stream.send(b"GET / HTTP/1.1\r\nHost: x\r\n\r\n")
            with anyio.fail_after(4.9):
                assert b"404" in b"".join([chunk async for chunk in stream])


async def test_gateways_share_secrets_from_files_and_are_ready_only_with_redis(
    tmp_path, start_daemon
):
    with Redis(tmp_path / "redis", "requirepass hunter2", password="hunter2") as redis:
        (tmp_path / "url").write_text(f"redis://:hunter2@{redis.address}\r\n", "utf-16")
        (tmp_path / "admin").write_text(SECRET + "\n", "utf-8-sig")
        (tmp_path / "metrics").write_text(SECRET[::-1])
        (tmp_path / "typo.toml").write_text("[retention]\nsecond = 5")
        arguments = ["--role", "gateway", "--log-format", "json"]
        arguments += ["--redis-file", tmp_path / "url", "--admin-token-file", tmp_path / "admin"]
        one = start_daemon(*arguments, "--metrics-token-file", tmp_path / "metrics")
        two = start_daemon(*arguments)
        async with one.connect("ops", token=SECRET) as board:
            await board.observe("s", "a", 1)
        assert scrape(two, SECRET)["board_lag_events", "ops"] == 1
        assert scrape(one, SECRET[::-1])["board_lag_seconds", "ops"] > 0
        assert status(one, "/v1/boards/ops/events", SECRET[::-1]) == 401

        code, output = await doctor(
            two, "--redis-file", tmp_path / "url", "--config", tmp_path / "typo.toml"
        )
        problems = [line for line in output if line.startswith("problem")]
        assert code == 1
        assert "Did you mean retention.seconds?" in problems[0]
        assert "--role controller" in problems[1]
        assert any(line.startswith("ok Redis") for line in output)

        redis.kill()
        assert (status(one, "/healthz"), status(one, "/readyz")) == (200, 503)
        assert scrape(one, SECRET[::-1])["redis_up"] == 0
        redis.start()
        await eventually(lambda: status(one, "/readyz") == 200)
        assert one.stop() == two.stop() == 0
    text = one.log.read_text()
    assert "Serving at" in json.loads(text.splitlines()[0])["message"]
    assert SECRET not in text
    assert "hunter2" not in text


async def test_a_client_reaches_a_tls_gateway_only_if_it_trusts_its_authority(
    tmp_path, start_daemon, monkeypatch
):
    authority, pem = trustme.CA(), tmp_path / "gateway.pem"
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    daemon = start_daemon("--tls-cert", pem)
    assert daemon.url.startswith("https://")
    with pytest.raises(Unavailable, match=r"(?i)certificate"):
        async with daemon.connect("ops"):
            pass
    monkeypatch.setenv("BLACKBOARD_CA_FILE", str(tmp_path / "ca.pem"))
    monkeypatch.setenv("BLACKBOARD_DATA", str(daemon.folder))
    async with connect("ops", name="a") as board:
        assert (await board.observe("s", "a", 1)).seq == 1


@pytest.mark.parametrize(
    ("option", "content", "message"),
    [
        ("admin_token_file", "short", "at least 24"),
        ("admin_token_file", f"{SECRET}\n{SECRET}", "one line"),
        ("metrics_token_file", "", "one line"),
        ("metrics_token_file", None, "cannot be read"),
        ("tls_cert", "not PEM", "as PEM"),
        ("tls_key", "", "needs --tls-cert"),
        ("config", "[redis]\nwait_for_replicas = 1", "embedded one has none"),
        ("config", "[retention]\nseconds = inf", "seconds"),
        ("config", "[tracing]\nendpoint = 'collector'", "endpoint"),
    ],
)
async def test_a_bad_file_stops_the_start_and_says_why(tmp_path, option, content, message):
    file = tmp_path / "given"
    if content is not None:
        file.write_text(content)
    with pytest.raises(SetupError, match=message):
        async with server_daemon.serving(
            server_daemon.Options(tmp_path / "data", port=0, **{option: file})
        ):
            pass
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_config_file_reads_the_same_however_it_was_saved(tmp_path, encoding):
    (tmp_path / "c.toml").write_bytes("[limits]\r\nnesting = 9 # é\r\n".encode(encoding))
    assert config.read_settings(tmp_path / "c.toml").limits.nesting == 9


def test_a_json_log_has_an_errors_stack_but_no_value_and_no_token():
    try:
        try:
            {}["the patient's name"]
        except KeyError as error:
            raise ExceptionGroup("tasks", [ValueError(error)]) from None
    except ExceptionGroup:
        arguments = (f"bb_{SECRET}", "redis://user:hunter2@host")
        record = logging.LogRecord("x", logging.ERROR, "", 0, "%s\n%s", arguments, sys.exc_info())
    text = JsonLines().format(record)
    line = json.loads(text)
    assert line["message"] == "[hidden]\nredis://[hidden]@host"
    assert [e["type"] for e in line["errors"]] == ["ExceptionGroup", "ValueError", "KeyError"]
    assert "test_a_json_log" in line["errors"][2]["stack"][0]
    assert "patient" not in text


@pytest.fixture
def collector():
    """An OTLP endpoint, and the bodies that it has received."""
    bodies = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/v1/traces", bodies
        server.shutdown()


async def test_a_trace_follows_a_chain_through_a_promotion_and_a_task(
    collector, system_proxy, start_daemon
):
    endpoint, bodies = collector
    daemon = start_daemon(
        config=f"[tracing]\nendpoint = '{endpoint}'", env={"OTEL_SERVICE_NAME": "our-own-name"}
    )
    fixer = Agent("fixer", board="ops", url=daemon.url, token=daemon.token)

    @fixer.on("finding.promoted", attribute="cause")
    async def fix(task):
        await task.board.observe("checkout", "fix", "restart")

    async with fixer.running():
        for name in "ab":
            async with daemon.connect("ops", name) as board:
                await board.observe("checkout", "cause", "resolver", confidence=0.9)
                await board.settle()
    assert daemon.stop() == 0
    spans = {
        next(a.value.int_value for a in span.attributes if a.key == "blackboard.seq"): span
        for body in bodies
        for resource in ExportTraceServiceRequest.FromString(body).resource_spans
        for scope in resource.scope_spans
        for span in scope.spans
    }
    unrelated, deciding, promotion, written = (spans[seq] for seq in (1, 2, 3, 4))
    assert (promotion.name, written.name) == ("finding.promoted", "observation.added")
    assert unrelated.trace_id != deciding.trace_id == promotion.trace_id == written.trace_id
    parents = [span.parent_span_id for span in (deciding, promotion, written)]
    assert parents == [b"", deciding.span_id, promotion.span_id]
    assert all(b"our-own-name" in body for body in bodies)
    assert system_proxy.requests == []
    assert not any(text in body for body in bodies for text in (b"checkout", b"resolver"))
