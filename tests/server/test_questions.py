"""`ask`, with real agents."""

from contextlib import AsyncExitStack, asynccontextmanager

import anyio
import pytest

from blackboard import Agent
from tests.topics import events_of, findings_summary, import_rows

TOPIC = ("checkout", "cause")


@pytest.fixture
def experts(agent_options):
    """`async with experts(name=answer, …) as asked`. An answer is a value or a handler."""

    @asynccontextmanager
    async def start(costs=None, **answers):
        asked = []
        async with AsyncExitStack() as stack:
            for name, answer in answers.items():
                agent = Agent(name, attempts=1, **agent_options)

                @agent.answers("cause", cost=(costs or {}).get(name))
                async def opinion(task, name=name, answer=answer):
                    asked.append((name, task.event))
                    if callable(answer):
                        await answer(task)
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


async def test_it_says_why_nobody_could_be_asked(board, experts):
    topic = await board.ask(*TOPIC)
    assert topic.findings == []
    assert topic.why.startswith("Nobody could be asked: no agent answers this attribute.")
    async with experts(a="dns"):
        assert (await board.ask(*TOPIC)).why.endswith(
            "1 agent was asked, and nobody is left to ask."
        )
        assert "answers this attribute has done so" in (await board.ask(*TOPIC)).why
    assert "are not running" in (await board.ask("search", "cause")).why


async def test_agents_that_are_away_failing_or_silent_are_skipped(board, experts):
    async def fail(task):
        raise RuntimeError("no model")

    async with experts(away="dns") as never:
        pass
    async with experts(
        failing=fail, silent=lambda _: anyio.lowlevel.checkpoint(), a="dns", b="disk"
    ) as asked:
        topic = await board.ask(*TOPIC)
    assert (len(topic.findings), len(asked), never) == (2, 4, [])


async def test_a_slow_agent_is_skipped(start_daemon, agent_options, experts):
    daemon = start_daemon(config="[corroboration]\npatience = 0.05")
    agent_options.update(board="ops", url=daemon.url, token=daemon.token)
    release = anyio.Event()
    async with (
        daemon.connect("ops") as board,
        experts(slow=lambda _: release.wait(), a="dns", b="dns"),
    ):
        await board.set_policy("cause", threshold=0.5)
        for index in range(6):
            await import_rows(board, [("a", f"t{index}", "dns")])
            assert (await board.ask(f"t{index}", "cause")).promoted
        assert [task.agent async for task in board.tasks(state="running")].count("slow") == 1
        release.set()


async def test_asking_ends_at_its_timeout(board, experts):
    release = anyio.Event()
    async with experts(slow=lambda _: release.wait()):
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


async def test_agents_are_given_the_question_and_answer_in_their_own_words(board, experts):
    question = "Who wrote Middlemarch?"
    async with experts(a="George Eliot", b="Middlemarch was written by George Eliot.") as asked:
        topic = await board.ask(*TOPIC, question=question)
    assert [event.question for _, event in asked] == [question] * 2
    assert [(finding.value, finding.voices) for finding in topic.promoted] == [("George Eliot", 2)]


async def test_an_abstention_is_an_answer(board, experts):
    release = anyio.Event()

    async def abstain_and_linger(task):
        await task.board.abstain(*TOPIC)
        await release.wait()

    async with experts(a=abstain_and_linger) as asked:
        assert "1 agent was asked" in (await board.ask(*TOPIC, timeout=30)).why
        release.set()
        await board.ask(*TOPIC)
    assert len(asked) == 1


async def test_asking_goes_on_to_the_quorum(board, experts):
    await board.set_policy("cause", quorum=7)
    async with experts(**dict.fromkeys("abcdefgh", "dns")) as asked:
        assert (await board.ask(*TOPIC)).promoted[0].voices == len(asked) == 7


async def test_short_of_its_quorum_asking_waits_for_the_policys_time(board, experts):
    await board.set_policy("cause", quorum=3, within=0.5)
    async with experts(a="dns", b="dns"):
        assert (await board.ask(*TOPIC, parallel=2)).promoted


async def test_agents_are_asked_in_rounds_of_the_parallel_size(board, experts):
    started, everyone = [], anyio.Event()

    async def answer_together(task):
        started.append(task)
        if len(started) == 3:
            everyone.set()
        await everyone.wait()
        await task.board.observe(*TOPIC, "dns", confidence=0.8)

    async with experts(**dict.fromkeys("abcde", answer_together)):
        assert (await board.ask(*TOPIC, parallel=3)).promoted
        asked = await events_of(board, "topic.asked")
    assert len(asked) == 3
    assert len({event.time for event in asked}) == 1


async def test_asking_ends_at_its_spend_limit_and_learns_what_answers_cost(board, experts):
    async def answer_then_report(task):
        await task.board.observe(task.event.subject, "cause", task.id)
        await task.spend(usd=0.1)

    async with experts(**dict.fromkeys("abcde", answer_then_report)) as asked:
        topic = await board.ask(*TOPIC, max_spend=0.3)
        assert topic.why.endswith("3 agents were asked, and max_spend allows no more.")
        await board.ask(*TOPIC)
        await board.settle()
        topic = await board.ask("search", "cause", max_spend=0.09)
    assert "every agent is expected to cost more than max_spend" in topic.why
    assert len(asked) == 5


async def test_of_equal_agents_the_cheap_are_asked_and_a_promotion_has_a_cost(board, experts):
    async def answer(task):
        await task.spend(usd=0.01)
        await task.board.observe(task.event.subject, "cause", "dns", confidence=0.8)

    costs = {"a": 5, "b": 0.01, "c": 5, "d": 0.01, "e": 5}
    async with experts(costs, **dict.fromkeys(costs, answer)) as asked:
        for subject in ("one", "two", "three"):
            await board.ask(subject, "cause")
        await board.settle()
    assert {name for name, _ in asked} == {"b", "d"}
    (total,) = [each async for each in board.spending("attribute")]
    assert (total.promotions, total.usd_per_promotion) == (3, pytest.approx(0.02))
