"""The model-backed agent, with the official client and an endpoint on loopback."""

import json
import runpy
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

MODULE = runpy.run_path(str(Path(__file__).parents[2] / "agents" / "model_agent.py"))
REPLIES = {
    "plain": '{"note": "Lookups fail", "value": "dns", "confidence": 0.9}',
    "no-schema": 'Maybe {"value": "disk"}? No.\n```json\n{"value": "DNS", "confidence": 85}\n```',
    "unsure": '{"note": "No idea", "value": null, "confidence": 0}',
    "rambling": "It is probably {the network}.",
}


@pytest.fixture
async def endpoint(system_proxy):
    requests = []

    class Completions(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append(request)
            rejected = request["model"] == "no-schema" and "response_format" in request
            message = {"role": "assistant", "content": REPLIES[request["model"]]}
            self.send_response(400 if rejected else 200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"index": 0, "message": message}]}).encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Completions) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        async with MODULE["open_client"](url) as client:
            yield client, requests
        server.shutdown()
    assert system_proxy.requests == []


async def test_two_models_corroborate_without_seeing_each_other(board, agent_options, endpoint):
    client, requests = endpoint
    await board.set_policy("cause", choices=["dns", "disk"])
    first, second = (
        MODULE["model_agent"](name, client, name, **agent_options)
        for name in ("plain", "no-schema")
    )
    async with first.running(), second.running():
        topic = await board.ask("checkout", "cause", details="Payments time out")
    answers = {(o.source, o.confidence, o.note) for o in topic.promoted[0].observations}
    assert answers == {("plain", 0.9, "Lookups fail"), ("no-schema", 0.85, None)}
    (question,) = {request["messages"][1]["content"] for request in requests}
    assert json.loads(question)["details"] == "Payments time out"


async def test_two_agents_on_one_model_are_one_voice(board, agent_options, endpoint):
    first, second = (MODULE["model_agent"](n, endpoint[0], "plain", **agent_options) for n in "ab")
    async with first.running(), second.running():
        (finding,) = (await board.ask("checkout", "cause")).findings
    assert (finding.observations_for, finding.voices) == (2, 1)


@pytest.mark.parametrize(("model", "dead"), [("unsure", 0), ("rambling", 1)])
async def test_a_reply_without_an_answer_observes_nothing(
    board, agent_options, endpoint, model, dead
):
    async with MODULE["model_agent"](model, endpoint[0], model, **agent_options).running():
        assert (await board.ask("checkout", "cause")).findings == []
    assert len([task async for task in board.tasks(state="dead")]) == dead
