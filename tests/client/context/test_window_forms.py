"""Every window is one that its provider would accept, and has what the model needs now."""

import base64
import itertools
import json
import re
import struct
from collections.abc import Iterator
from functools import cache
from typing import get_args, get_type_hints

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from blackboard import ContextWindow, NotFound

PNG = base64.b64encode(
    b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", 1024, 768) + bytes(3000)
).decode()
URL = f"data:image/png;base64,{PNG}"


def image(data=PNG):
    return {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}}


def anthropic_turn(calls, signature=""):
    uses, results = [{"type": "thinking", "thinking": "Hm.", "signature": signature}], []
    for id, kind, argument, text in calls:
        uses.append({"type": "tool_use", "id": id, "name": "f", "input": {"x": argument}})
        content = [image(), {"type": "text", "text": text}] if kind == 0 else text
        results.append({"type": "tool_result", "tool_use_id": id, "content": content})
    return [{"role": "assistant", "content": uses}, {"role": "user", "content": results}]


def chat_turn(calls, signature=""):
    uses = [
        {"id": id, "type": "custom", "custom": {"name": "f", "input": x}}
        if kind % 2
        else {"id": id, "type": "function", "function": {"name": "f", "arguments": json.dumps([x])}}
        for id, kind, x, _ in calls
    ]
    results = [{"role": "tool", "tool_call_id": id, "content": text} for id, _, _, text in calls]
    return [{"role": "assistant", "tool_calls": uses}, *results]


def responses_turn(calls, signature=""):
    search = {"type": "web_search_call", "action": {"type": "search", "query": "q"}}
    uses = [
        {"type": "reasoning", "id": f"rs-{calls[0][0]}", "summary": []},
        {**search, "id": "ws", "status": "completed"},
    ]
    results = []
    for id, kind, x, text in calls:
        ended = {"stdout": text, "stderr": "", "outcome": {"type": "exit", "exit_code": 0}}
        patch = {"type": "create_file", "path": "a", "diff": x}
        name, use, output = [
            (
                "computer_call",
                {"id": id, "action": {"type": "screenshot"}, "pending_safety_checks": []},
                {"type": "computer_screenshot", "image_url": URL},
            ),
            ("function_call", {"name": "f", "arguments": json.dumps([x])}, text),
            ("custom_tool_call", {"name": "f", "input": x}, text),
            ("shell_call", {"action": {"commands": [x]}}, [ended]),
            ("apply_patch_call", {"operation": patch}, text),
        ][kind]
        common = {"call_id": id, "status": "completed"}
        uses.append({"type": name, **common, **use})
        results.append({"type": f"{name}_output", **common, "output": output})
    return uses + results


@cache
def sdk_type(turn, kind):
    if turn is anthropic_turn:
        return TypeAdapter(pytest.importorskip("anthropic.types").MessageParam)
    if turn is chat_turn:
        return TypeAdapter(pytest.importorskip("openai.types.chat").ChatCompletionMessageParam)
    items = get_args(pytest.importorskip("openai.types.responses").ResponseInputItemParam)
    name = repr(kind or "message")
    return TypeAdapter(next(each for each in items if name in str(get_type_hints(each)["type"])))


def exhaust(value):
    """Pydantic checks an `Iterable` only as it is read."""
    if isinstance(value, dict | list | Iterator):
        for part in value.values() if isinstance(value, dict) else value:
            exhaust(part)


def parts_of(message):
    content = message.get("content")
    return [
        message,
        *message.get("tool_calls", ()),
        *(content if isinstance(content, list) else ()),
    ]


def assert_accepted(turn, messages, checked):
    assert messages[0]["role"] == "user"
    waiting = []
    for index, message in enumerate(messages):
        if (text := json.dumps(message)) not in checked:
            exhaust(sdk_type(turn, message.get("type")).validate_python(message))
            checked.add(text)
        if message.get("role") == "assistant" or message.get("type") == "reasoning":
            assert not waiting
        if message.get("type") == "reasoning":
            assert messages[index + 2]["call_id"] == message["id"].removeprefix("rs-")
        if message.get("type") == "web_search_call":
            assert messages[index - 1]["type"] == "reasoning"
        for part in parts_of(message):
            kind = part.get("type", "")
            if kind == "thinking":
                assert part["signature"] == signature_of(messages[:index])
            elif kind in ("tool_use", "function", "custom") or kind.endswith("_call"):
                waiting += [] if kind == "web_search_call" else [part.get("call_id") or part["id"]]
            elif id := part.get("tool_use_id") or part.get("tool_call_id") or part.get("call_id"):
                waiting.remove(id)
            if arguments := part.get("function", part).get("arguments"):
                json.loads(arguments)
    assert not waiting
    if turn is anthropic_turn:
        assert all(a["role"] != b["role"] for a, b in itertools.pairwise(messages))


def signature_of(prefix):
    return str(hash(json.dumps(prefix)))


SIZES = st.sampled_from([1, 1, 60, 400, 6000])
TURNS = st.lists(st.tuples(st.integers(0, 4), SIZES, SIZES), min_size=1, max_size=3)


@pytest.mark.parametrize("turn", [anthropic_turn, chat_turn, responses_turn])
@settings(max_examples=15, derandomize=True, deadline=None)
@given(script=st.lists(st.lists(TURNS, min_size=1, max_size=6), min_size=2, max_size=3))
def test_every_window_is_accepted_and_has_the_request_and_the_unseen_results(turn, script):
    window, ids, checked = ContextWindow(5000, count_tokens=lambda t: len(t) // 4), 0, set()
    for number, turns in enumerate(script):
        request = f"Request {number}: do it."
        window.append({"role": "user", "content": request})
        for sizes in turns:
            calls = [
                (f"c{(ids := ids + 1)}", kind, "arg " * argument, f"r{ids}; " + "out " * result)
                for kind, argument, result in sizes
            ]
            window.extend(added := turn(calls, signature_of(window.fit())))
            messages = window.fit()
            assert window.tokens <= 5000
            assert_accepted(turn, messages, checked)
            assert request in json.dumps(messages)
            unseen = 1 if turn is anthropic_turn else len(calls)
            before, now = json.dumps(added[-unseen:]), json.dumps(messages[-unseen:])
            assert now.count(PNG) == before.count(PNG)
            assert re.findall(r"r\d+;", now) == re.findall(r"r\d+;", before)
            assert now == before or any(result == 6000 for *_, result in sizes)
        window.append({"role": "assistant", "content": "Done."})


def test_a_new_request_outlasts_the_calls_that_follow_it():
    chat = [("user", "Old job."), ("assistant", "Done."), ("user", "New job.")]
    window = ContextWindow(900, [{"role": role, "content": text} for role, text in chat])
    for number in range(40):
        window.extend(anthropic_turn([(f"c{number}", 1, "x", "out " * 50)]))
        assert json.dumps(messages := window.fit()).count("New job.") == 1
    assert messages[0]["content"].endswith("New job.")


def test_a_result_over_the_budget_can_be_read_to_its_end():
    text = "".join(f'line "{number}"\n' for number in range(1500))
    window = ContextWindow(2000, [{"role": "user", "content": "Read."}])
    window.extend(chat_turn([("c0", 0, "x", text)]))
    (handle,) = re.findall(r"result-\w+", window.fit()[-1]["content"])
    read = ""
    for page in itertools.count(1):
        answer = window.fetch(handle=handle, page=page)
        window.extend(chat_turn([(f"c{page}", 0, handle, answer)]))
        assert window.fit()[-1]["content"] == answer
        part, has_more, _ = answer.partition(f"\n[Page {page} of")
        read += part
        if not has_more:
            break
    assert read == text == window.fetch(handle)
    with pytest.raises(NotFound, match=f"1 to {page}"):
        window.fetch(handle, page + 1)


def test_an_image_costs_its_pixels_and_is_fetched_as_an_image():
    large = image(PNG[:32] + "A" * 400_000)
    window = ContextWindow(2000, [{"role": "user", "content": [large]}])
    assert 0 < window.tokens - 1024 * 768 / 750 < 40
    window = ContextWindow(2000, [{"role": "user", "content": "Look."}])
    for id in "ab":
        window.extend(anthropic_turn([(id, 0, "x", "Shot")]))
    (handle,) = set(re.findall(r"(?:result|turns)-\w+", json.dumps(window.fit())))
    pages = [window.fetch(handle, 1)]
    while "Fetch page" in str(pages[-1]):
        pages.append(window.fetch(handle, len(pages) + 1))
    assert pages[-1] == [image()]


def test_the_tool_has_each_providers_form():
    for api, module, name in (
        ("anthropic", "anthropic.types", "ToolParam"),
        ("openai", "openai.types.chat", "ChatCompletionToolParam"),
        ("responses", "openai.types.responses", "FunctionToolParam"),
    ):
        adapter = TypeAdapter(getattr(pytest.importorskip(module), name))
        assert adapter.validate_python(ContextWindow.tool(api)) == ContextWindow.tool(api)
