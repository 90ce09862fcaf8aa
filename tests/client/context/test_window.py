import json
import random
import re
from itertools import pairwise

import pytest

from blackboard import ContextWindow, InvalidInput, LimitExceeded, NotFound


def anthropic_turn(results):
    calls = [{"type": "tool_use", "id": id, "name": "read", "input": {}} for id in results]
    answers = [{"type": "tool_result", "tool_use_id": i, "content": r} for i, r in results.items()]
    return [{"role": "assistant", "content": calls}, {"role": "user", "content": answers}]


def openai_turn(results):
    calls = [
        {"id": id, "type": "function", "function": {"name": "read", "arguments": "{}"}}
        for id in results
    ]
    answers = [{"role": "tool", "tool_call_id": i, "content": r} for i, r in results.items()]
    return [{"role": "assistant", "content": None, "tool_calls": calls}, *answers]


def calls_and_results(message):
    blocks = message["content"] if isinstance(message.get("content"), list) else []
    calls = [b["id"] for b in blocks if b["type"] == "tool_use"]
    calls += [call["id"] for call in message.get("tool_calls", ())]
    results = {b["tool_use_id"]: b["content"] for b in blocks if b["type"] == "tool_result"}
    if message["role"] == "tool":
        results[message["tool_call_id"]] = message["content"]
    return calls, results


def assert_valid(messages):
    roles = [message["role"] for message in messages if message["role"] != "system"]
    assert roles[0] == "user"
    assert all(a != b or a == "tool" for a, b in pairwise(roles))
    waiting = set()
    for message in messages:
        calls, results = calls_and_results(message)
        assert results.keys() <= waiting and (results or not waiting)
        waiting = (waiting - results.keys()) | set(calls)
    assert not waiting


def every_result(window, messages):
    """All results that can be reached from these messages, through any number of handles."""
    found = {}
    for message in messages:
        for id, content in calls_and_results(message)[1].items():
            cleared = re.search(r'"(result-\w+)"', content)
            found[id] = window.fetch(cleared[1]) if cleared else content
        for handle in re.findall(r"turns-\w+", json.dumps(message)):
            found |= every_result(window, window.fetch(handle))
    return found


def words(text):
    return len(text.split()) + text.count('"') // 2


@pytest.mark.parametrize("turn", [anthropic_turn, openai_turn])
@pytest.mark.parametrize("summarize", [None, lambda messages: "It read much. " * len(messages) * 9])
def test_a_long_tool_loop_stays_valid_within_its_budget_and_loses_no_result(turn, summarize):
    chance, results = random.Random(1), {}
    opening = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Audit it."}]
    window = ContextWindow(2000, opening, summarize=summarize, count_tokens=words)
    for number in range(500):
        sizes = chance.choices([3, 150, 5000], [10, 10, 1], k=chance.randint(1, 3))
        new = {f"c{number}-{n}": f"r{number} " * size for n, size in enumerate(sizes)}
        results |= new
        window.extend(turn(new))
        messages = window.fit()
        assert sum(words(json.dumps(message)) for message in messages) <= window.tokens <= 2000
        assert_valid(messages)
        assert messages[0] == opening[0] and messages[1]["content"].startswith("Audit it.")
    assert every_result(window, messages) == results
    assert ("It read much." in messages[1]["content"]) == (summarize is not None)


async def test_a_summariser_may_be_async_and_one_that_fails_loses_nothing():
    failures = [RuntimeError("rate limit")]

    async def summarize(messages):
        if failures:
            raise failures.pop()
        return f"{len(messages)} messages"

    chat = [{"role": r, "content": "word " * 40} for _ in range(10) for r in ("user", "assistant")]
    window = ContextWindow(400, chat[:-1], summarize=summarize)
    with pytest.raises(InvalidInput, match="afit"):
        window.fit()
    with pytest.raises(RuntimeError):
        await window.afit()
    messages = await window.afit()
    assert_valid(messages)
    (handle,) = re.findall(r"turns-\w+", messages[0]["content"])
    assert [*window.fetch(handle), *messages[1:]] == chat[1:-1]


def test_an_impossible_budget_or_an_unknown_handle_raises():
    window = ContextWindow(20, [{"role": "user", "content": "word " * 100}])
    with pytest.raises(LimitExceeded, match="budget is 20"):
        window.fit()
    with pytest.raises(NotFound):
        window.fetch("result-0")
    with pytest.raises(InvalidInput, match="role"):
        window.append("hello")


CHAT = [{"role": r, "content": "word " * 40} for _ in range(10) for r in ("user", "assistant")]


async def test_a_summariser_that_returns_nothing_leaves_the_bare_note():
    bare = ContextWindow(400, CHAT).fit()
    assert ContextWindow(400, CHAT, summarize=lambda messages: None).fit() == bare
    assert await ContextWindow(400, CHAT, summarize=lambda messages: None).afit() == bare


async def test_a_plain_summariser_that_gives_a_coroutine_needs_afit():
    async def ask(model, messages):
        return "It was long."

    window = ContextWindow(400, CHAT, summarize=lambda messages: ask("small", messages))
    with pytest.raises(InvalidInput, match="afit"):
        window.fit()
    assert "It was long." in (await window.afit())[0]["content"]
