"""The model-backed agent, with an endpoint on loopback."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from blackboard import InvalidInput
from blackboard.integrations.openai import ModelAgent
from blackboard.integrations.openai.opinions import read_opinion
from tests.model_endpoint import USAGE, completion, opinion
from tests.waits import eventually, listed

TOPIC = ("checkout", "cause")
KEY = "a-key-of-no-known-vendor"


async def test_two_models_corroborate_without_seeing_each_other(board, agent_options, endpoint):
    fenced = 'Maybe {"value": "disk"}? No.\n```json\n{"value": "DNS", "confidence": 85}\n```'
    endpoint.replies["plain"] = opinion("dns", note="Lookups fail")
    endpoint.replies["no-schema"] = lambda sent: (400, {}) if "response_format" in sent else fenced
    await board.set_policy("cause", choices=["dns", "disk"])
    first, second = (ModelAgent(model, **agent_options) for model in endpoint.replies)
    async with first.running(), second.running():
        topic = await board.ask(*TOPIC, question="Why?", details="Payments time out")
    answers = {(o.source, o.confidence, o.note) for o in topic.promoted[0].observations}
    assert answers == {("plain", 0.9, "Lookups fail"), ("no-schema", 0.85, None)}
    (content,) = {request["messages"][1]["content"] for request in endpoint.requests}
    assert json.loads(content)["details"] == "Payments time out"
    assert {request["authorization"] for request in endpoint.requests} == {None}


async def test_two_agents_on_one_model_are_one_voice(board, agent_options, endpoint):
    endpoint.replies["m"] = opinion("dns")
    first, second = (ModelAgent("m", name=name, **agent_options) for name in "ab")
    async with first.running(), second.running():
        (finding,) = (await board.ask(*TOPIC)).findings
    assert (finding.observations_for, finding.voices) == (2, 1)


async def test_a_number_is_one_finding_whether_or_not_it_is_quoted(
    board, team, agent_options, endpoint
):
    cases = [(42, 42), (42, "42"), ("42", 42), (True, "true"), ("007", "007"), ("3.10", "3.10")]
    async with ModelAgent("m", **agent_options).running():
        for subject, (observed, answered) in enumerate(cases):
            endpoint.replies["m"] = opinion(answered)
            await team["a"].observe(str(subject), "cause", observed)
            (finding,) = (await board.ask(str(subject), "cause")).findings
            assert (finding.value, finding.voices) == (observed, 2)


async def test_a_model_that_refuses_or_cannot_tell_abstains(board, agent_options, endpoint):
    replies = {
        "No idea": opinion(None, note="No idea"),
        "Not allowed": completion(None, refusal="Not allowed"),
        "The provider filtered the reply.": completion(None, "content_filter"),
        "Sorry, I cannot help with that.": "Sorry, I cannot help with that.",
        "I'm unable to answer.": opinion("I'm unable to answer."),
    }
    async with ModelAgent("m", **agent_options).running():
        for note, endpoint.replies["m"] in replies.items():
            assert (await board.ask(note, "cause")).findings == []
    stored = await listed(board.observations())
    assert {(o.kind, o.note) for o in stored} == {("abstention", note) for note in replies}
    assert await listed(board.tasks(state="dead")) == []


async def test_a_failure_has_the_providers_message_and_never_the_key(
    board, agent_options, endpoint, caplog
):
    failures = {
        "sent an error: Out of credit for ***": {"error": {"message": f"Out of credit for {KEY}"}},
        "sent no choices": {"choices": []},
        "sent no choices: <html>": (200, "<html>"),
        "HTTP 401: Bad key ***": (401, {"error": f"Bad key {KEY}"}),
        "HTTP 302": (302, "", {"Location": f"{endpoint.url}/elsewhere"}),
        "HTTP 503: busy": (503, "busy", {"Retry-After": "0"}),
        "ran out of tokens": completion('{"note": "Let me', "length"),
        "no JSON object that has a value: It is {dns}.": "It is {dns}.",
    }
    async with ModelAgent("m", api_key=KEY, max_failures=99, **agent_options).running():
        for index, endpoint.replies["m"] in enumerate(failures.values()):
            assert (await board.ask(f"s{index}", "cause")).findings == []
    for expected, task in zip(failures, await listed(board.tasks(state="dead")), strict=True):
        assert expected in task.error.splitlines()[-1]
        assert KEY not in task.error + caplog.text
    sent = {(request["path"], request["authorization"]) for request in endpoint.requests}
    assert sent == {("/v1/chat/completions", f"Bearer {KEY}")}


async def test_a_rate_limit_is_waited_out(board, agent_options, endpoint):
    replies = iter([(429, {}, {"Retry-After": "0"}), opinion("dns")])
    endpoint.replies["m"] = lambda _: next(replies)
    async with ModelAgent("m", **agent_options).running():
        assert (await board.ask(*TOPIC)).findings[0].value == "dns"


async def test_each_call_is_charged_even_if_its_reply_is_useless(board, agent_options, endpoint):
    prices = {"input_price": 2, "output_price": 10}
    with_reasoning = completion(opinion("dns")) | {"usage": USAGE | {"total_tokens": 2200}}
    without_usage = completion(opinion("dns")) | {"usage": None}
    async with ModelAgent("m", **prices, **agent_options).running():
        for index, endpoint.replies["m"] in enumerate(["Hm.", with_reasoning, without_usage]):
            await board.ask(f"s{index}", "cause")
    useless, reasoned, estimated = [(task.tokens, task.usd) async for task in board.tasks()]
    assert (useless, reasoned) == ((1200, 0.004), (2200, 0.014))
    assert min(estimated) > 0


@pytest.mark.parametrize(
    ("reply", "value", "confidence"),
    [
        ('<think>{"value": "no"}</think>{"value": "yes", "confidence": "80%"}', "yes", 0.8),
        ('{"value": 0, "confidence": "high", "note": ["a"]}', 0, None),
        ('{"note": "two\nlines", "value": false, "confidence": 1}', False, 1),
        ('{"answer": {"value": "dns", "confidence": -3}}', "dns", None),
    ],
)
def test_an_opinion_is_read_from_what_models_write(reply, value, confidence):
    found = read_opinion(reply)
    assert (found.value, found.confidence) == (value, confidence)


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ({"base_url": "127.0.0.1:8080"}, "base_url"),
        ({"base_url": f"http://me:{KEY}@127.0.0.1/v1"}, "base_url"),
        ({"api_key": f"{KEY}\nmore"}, "api_key"),
        ({"input_price": -1, "output_price": 1}, "input_price"),
        ({"input_price": 1}, "output_price"),
        ({"max_spend": "1/day"}, "max_spend"),
        ({"shape": "list"}, "shape"),
    ],
)
def test_a_bad_option_is_refused_by_name(options, field):
    with pytest.raises(InvalidInput) as raised:
        ModelAgent("m", **options)
    assert raised.value.details["field"] == field
    assert KEY not in str(raised.value)


async def test_the_command_and_the_script_run_a_model(server, board, endpoint):
    endpoint.replies |= {"org/one": opinion("dns"), "two": opinion("dns")}
    flags = ["--base-url", endpoint.url, "--board", board.name, "--attribute", "cause"]
    script = Path(__file__).parents[3] / "agents" / "model_agent.py"
    commands = [["-m", "blackboard", "model", "org/one"], [script, "two", "--concurrency", "1"]]
    processes = [subprocess.Popen([sys.executable, *c, *flags], env=server.env) for c in commands]

    async def are_running():
        return [(a.name, a.processes) async for a in board.agents()] == [("one", 1), ("two", 1)]

    try:
        await eventually(are_running)
        assert (await board.ask(*TOPIC)).promoted
    finally:
        for process in processes:
            process.terminate()
    assert [process.wait() for process in processes] == [0, 0]
