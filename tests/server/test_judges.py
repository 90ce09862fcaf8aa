"""Judges of wordings: whose verdicts count, and for how long."""

import anyio
import pytest

from blackboard import Agent, Forbidden
from blackboard.model.operations.questions import Judge
from namespaces.redis.keys import board_prefix
from tests.topics import events_of, findings_summary

TOPIC = ("checkout", "cause")


@pytest.fixture
def judge(agent_options):
    """`judge(verdict)` is an agent that gives it to every pair, and lists them in `calls`."""

    def build(verdict=True, name="judge", version=None):
        agent = Agent(name, **agent_options)
        agent.calls = []

        @agent.matches("cause", version=version)
        def same(a, b, topic):
            agent.calls.append((topic.subject, topic.attribute, topic.question))
            return verdict

        return agent

    return build


@pytest.fixture
def is_merged(board, team):
    async def observe_two(subject="checkout", values=("Austin", "Boston"), **options):
        for name, value in zip("ab", values, strict=True):
            await team[name].observe(subject, "cause", value, confidence=0.8, **options)
        return len(await findings_summary(board, subject)) == 1

    return observe_two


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


async def test_nobody_judges_a_topic_on_which_they_have_answered(board, team, judge):
    await board.set_policy("cause", requires=["a"])
    bot = judge(name="bot")
    async with bot.running() as own:
        await own.observe(*TOPIC, "approve", confidence=0.9)
        await team["a"].observe(*TOPIC, "reject", confidence=0.9)
        verdict = Judge.of(
            subject="checkout", attribute="cause", first="approve", second="reject", same=True
        )
        with pytest.raises(Forbidden, match="has an observation here"):
            await own._call(verdict)
        assert [status for _, status, _ in await findings_summary(board)] == ["candidate"] * 2
    assert bot.calls == []


async def test_a_verdict_stops_counting_when_its_judge_answers(board, judge, is_merged):
    async with judge().running() as own:
        assert await is_merged()
        await own.observe(*TOPIC, "Austin")
        assert [voices for *_, voices in await findings_summary(board)] == [2, 1]
    assert (await board.topic(*TOPIC)).merges == []


@pytest.mark.parametrize("question", [None, "What did the review decide?"])
async def test_only_a_listed_judge_speaks_for_a_required_source(
    board, team, judge, is_merged, question
):
    await board.set_policy("cause", requires=["b"])
    async with judge().running():
        assert await is_merged(values=("approve", "reject"), question=question)
        assert await is_merged("own words", ("approve", "approve"), question=question)
        await team["c"].observe("own words", "cause", "fine by me")
        assert await findings_summary(board, "own words") == [("approve", "promoted", 3)]
    topic = await board.topic(*TOPIC)
    assert topic.promoted == []
    assert "this value from b, or its judge listed" in topic.why
    await board.set_policy("cause", requires=["b"], judges=["judge"])
    assert await findings_summary(board) == [("approve", "promoted", 2)]


async def test_the_policy_says_whose_verdicts_count_also_afterwards(board, judge, is_merged):
    eager, strict = judge(name="eager"), judge(False, "strict")
    async with eager.running(), strict.running():
        assert await is_merged()
        await board.set_policy("cause", judges=["strict"])
        assert not await is_merged("search")
        assert len(await findings_summary(board)) == 2
        await board.set_policy("cause", judges=["eager"])
        assert len(await findings_summary(board)) == 1
    assert (len(eager.calls), len(strict.calls)) == (1, 1)


async def test_a_verdict_is_cached_for_one_version_and_question(judge, is_merged):
    async with (first := judge(version=1)).running():
        for subject, question in [("s1", "Where?"), ("s2", "Where?"), ("s3", "Which band?")]:
            assert await is_merged(subject, question=question)
    assert first.calls == [("s1", "cause", "Where?"), ("s3", "cause", "Which band?")]
    async with judge(False, version=2).running():
        assert not await is_merged("s4", question="Where?")


async def test_what_an_operator_unmerged_is_judged_afresh_elsewhere(board, judge, is_merged):
    async with judge().running():
        assert await is_merged()
    await board.unmerge(*TOPIC)
    async with judge(False).running():
        assert not await is_merged("search")


async def test_a_third_parameter_with_a_default_of_its_own_keeps_it(agent_options, is_merged):
    agent = Agent("judge", **agent_options)

    @agent.matches("cause")
    def same(a, b, letters=1):
        return a[-letters:] == b[-letters:]

    async with agent.running():
        assert await is_merged()


async def test_asking_waits_for_a_verdict_before_it_pays_another_agent(board, agent_options):
    slow = Agent("judge", **agent_options)

    @slow.matches("cause")
    async def same(a, b):
        await board.settle(tasks=False)
        await anyio.sleep(0.2)
        return True

    def expert(name):
        agent = Agent(name, **agent_options)

        @agent.answers("cause")
        async def opinion(task):
            await task.board.observe(*TOPIC, f"dns, says {name}", confidence=0.8)

        return agent.running()

    async with slow.running(), expert("a"), expert("b"), expert("c"), expert("d"):
        assert (await board.ask(*TOPIC)).promoted
        assert len(await events_of(board, "topic.asked")) == 2


@pytest.mark.parametrize("source", ["a", "b", "judge"])
async def test_forgetting_a_source_erases_its_merges_and_verdicts(
    server, board, judge, is_merged, source
):
    values = {"a": "Qzxv-first", "b": "Qzxv-second"}
    async with judge().running():
        assert await is_merged(values=values.values())
    await board.forget(source=source)
    await board.settle()
    topic = await board.topic(*TOPIC)
    assert {each.value for each in topic.findings} == {values[n] for n in values if n != source}
    assert topic.merges == []
    with server.redis() as client:
        assert not client.exists(board_prefix(board.name) + "verdicts")
        commands = client.hvals(board_prefix(board.name) + "directives")
    assert commands == []
