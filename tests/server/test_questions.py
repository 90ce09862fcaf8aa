"""`ask`, and judges of wordings, with real agents."""

from contextlib import AsyncExitStack, asynccontextmanager

import anyio
import pytest

from blackboard import Agent, Forbidden
from blackboard.model.operations.questions import Judge
from tests.topics import findings_summary, import_rows

TOPIC = ("checkout", "cause")


@pytest.fixture
def experts(agent_options):
    """`async with experts(name=answer, …) as asked`. An answer is a value or a handler."""

    @asynccontextmanager
    async def start(**answers):
        asked = []
        async with AsyncExitStack() as stack:
            for name, answer in answers.items():
                agent = Agent(name, attempts=1, **agent_options)

                @agent.answers("cause")
                async def opinion(task, name=name, answer=answer):
                    asked.append((name, task.event))
                    if callable(answer):
                        await answer()
                    else:
                        await task.board.observe(
                            task.event.subject, "cause", answer, confidence=0.8
                        )

                await stack.enter_async_context(agent.running())
            yield asked

    return start


async def test_asking_stops_at_promotion_and_shows_no_answers(board, experts):
    async with experts(a="dns", b="dns", c="dns", d="dns") as asked:
        topic = await board.ask(*TOPIC, details={"hint": 1})
        await board.ask(*TOPIC)
        await board.settle()
    assert [finding.value for finding in topic.promoted] == ["dns"]
    assert [(event.details, event.value) for _, event in asked] == [({"hint": 1}, None)] * 2


async def test_asking_keeps_to_its_budget_and_skips_those_who_have_voted(board, team, experts):
    await team["a"].observe(*TOPIC, "zero")
    async with experts(a="one", b="two", c="three", d="four") as asked:
        assert len((await board.ask(*TOPIC, budget=2)).findings) == 3
        assert len((await board.ask(*TOPIC, budget=9)).findings) == 4
    assert sorted(name for name, _ in asked) == ["b", "c", "d"]


async def test_with_nobody_to_ask_the_topic_comes_back_as_it_is(board):
    assert (await board.ask(*TOPIC)).findings == []


async def test_agents_that_are_away_failing_or_silent_are_skipped(board, experts):
    async def fail():
        raise RuntimeError("no model")

    async with experts(away="dns") as never:
        pass
    async with experts(failing=fail, silent=anyio.lowlevel.checkpoint, a="dns", b="disk") as asked:
        topic = await board.ask(*TOPIC)
    assert (len(topic.findings), len(asked), never) == (2, 4, [])


async def test_a_slow_agent_is_skipped(start_daemon, agent_options, experts):
    daemon = start_daemon(config="[corroboration]\npatience = 0.05")
    agent_options.update(board="ops", url=daemon.url, token=daemon.token)
    release = anyio.Event()
    async with daemon.connect("ops") as board, experts(slow=release.wait, a="dns", b="dns"):
        await board.set_policy("cause", threshold=0.5)
        for index in range(6):
            await import_rows(board, [("a", f"t{index}", "dns")])
            assert (await board.ask(f"t{index}", "cause")).promoted
        assert [task.agent async for task in board.tasks(state="running")].count("slow") == 1
        release.set()


async def test_asking_ends_at_its_timeout(board, experts):
    release = anyio.Event()
    async with experts(slow=release.wait):
        assert (await board.ask(*TOPIC, timeout=0.2)).findings == []
        release.set()


async def test_the_reliable_are_asked_first(board, experts):
    names = ["good", "fine", "bad", "poor", "worse"]
    rows = [(n, f"t{t}", f"{t}" if n in names[:2] else f"{n}{t}") for t in range(40) for n in names]
    await import_rows(board, rows)
    await board.settle()
    async with experts(**dict.fromkeys(names, "dns")) as asked:
        await board.ask(*TOPIC, budget=2)
    assert {name for name, _ in asked} == {"good", "fine"}


async def test_a_policy_asks_when_a_conflict_opens(board, team, experts):
    await board.set_policy("cause", ask=2)
    async with experts(c="dns", d="dns", e="dns") as asked:
        await team["a"].observe(*TOPIC, "dns", confidence=0.6)
        await team["b"].observe(*TOPIC, "disk", confidence=0.6)
        assert (await findings_summary(board))[0][::2] == ("dns", 3)
    assert [event.value for _, event in asked] == [None, None]


async def test_a_judge_merges_wordings_and_is_not_asked_twice(board, team, agent_options):
    judge, calls = Agent("judge", **agent_options), []

    @judge.matches("cause")
    def same(a, b):
        calls.append({a, b})
        return "dns" in a and "dns" in b

    async with judge.running():
        for subject in ("first", "second"):
            for name, value in [("a", "dns"), ("b", "a dns failure"), ("c", "disk")]:
                await team[name].observe(subject, "cause", value, confidence=0.8)
                await board.settle()
            voices = [
                (value, voices) for value, _, voices in await findings_summary(board, subject)
            ]
            assert voices == [("dns", 2), ("disk", 1)]
        assert calls == [{"dns", "a dns failure"}, {"dns", "disk"}]

        await board.unmerge("first", "cause")
        await team["d"].observe("first", "cause", "dns again")
        assert len(await findings_summary(board, "first")) == 4


async def test_only_a_declared_judge_gives_verdicts(team):
    verdict = Judge.of(subject="checkout", attribute="cause", first="a", second="b", same=True)
    with pytest.raises(Forbidden, match="not a judge"):
        await team["a"]._call(verdict)
