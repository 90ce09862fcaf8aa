"""Muting and versions of sources, through a real server."""

import pytest

from blackboard import Agent, NotFound, connect
from tests.topics import events_of, findings_summary, import_rows

TOPIC = ("checkout", "cause")


async def source_named(board, name):
    await board.settle()
    return await anext(source async for source in board.sources() if source.name == name)


async def test_a_muted_source_counts_for_nothing_until_it_is_unmuted(board, team):
    for name in "ab":
        await team[name].observe(*TOPIC, "disk", confidence=0.95, note=f"{name} saw it")
        await team[name].observe_set("checkout", "owners", ["ann", f"only {name}"])
    await team["a"].observe("alone", "cause", "dns")
    assert await findings_summary(board) == [("disk", "promoted", 2)]
    with pytest.raises(NotFound):
        await board.mute_source("nobody")

    await board.mute_source("a")
    await team["a"].observe("later", "cause", "dns")
    assert await findings_summary(board) == [("disk", "candidate", 1)]
    topic = await board.topic(*TOPIC)
    assert [each.source for each in topic.findings[0].observations] == ["a", "b"]
    assert [voice.sources for voice in topic.findings[0].by_voice] == [["b"]]
    assert "Muted, and so not counted: a." in topic.why
    prompt = str(await board.context(2000))
    assert ("a saw it" in prompt, "b saw it" in prompt) == (False, True)
    for subject in ("alone", "later"):
        assert await findings_summary(board, subject) == [("dns", "outranked", 0)]
    owners = await findings_summary(board, attribute="owners")
    assert {value: voices for value, _, voices in owners} == {"ann": 1, "only a": 0, "only b": 1}
    assert (await source_named(board, "a")).muted

    await board.unmute_source("a")
    assert await findings_summary(board) == [("disk", "promoted", 2)]
    assert await findings_summary(board, "later") == [("dns", "candidate", 1)]
    seen = [(event.type, event.source) for event in await events_of(board, "source.*")]
    assert seen == [("source.muted", "a"), ("source.unmuted", "a")]


async def test_a_muted_source_is_no_voice_in_a_large_topic_or_a_quorum(board, team):
    await import_rows(board, [(f"crowd-{n}", "checkout", "disk") for n in range(50)])
    await board.set_policy("risk", quorum=2)
    await team["a"].observe("checkout", "risk", "low")
    await board.settle()
    await board.mute_source("a")
    await board.settle()
    await team["a"].observe(*TOPIC, "disk")
    await team["b"].observe("checkout", "risk", "low")
    assert await findings_summary(board) == [("disk", "promoted", 50)]
    assert (await board.topic("checkout", "risk")).waiting.answered == 1
    await board.unmute_source("a")
    assert await findings_summary(board) == [("disk", "promoted", 51)]
    assert (await board.topic("checkout", "risk")).waiting is None


async def test_a_new_version_starts_a_new_record(board, agent_options):
    async with connect(name="model", version="v1", **agent_options) as model:
        rows = [{"subject": f"s{n}", "attribute": "cause", "value": f"v{n}"} for n in range(40)]
        await model.observe_many(rows)
    await import_rows(board, [(source, f"s{n}", f"v{n}") for n in range(40) for source in "ab"])
    first = await source_named(board, "model")
    async with connect(name="model", version="v1", **agent_options):
        assert await source_named(board, "model") == first
    async with Agent("model", version="v2", **agent_options).running() as model:
        second = await source_named(board, "model")
        await model.observe_many(row | {"value": "a mistake"} for row in rows[:12])
    assert (first.version, second.version, second.checked) == ("v1", "v2", 0)
    assert first.checked > 30
    assert second.reliability > 0.8, "the old record is its prior"
    assert (await source_named(board, "model")).reliability < 0.6, "and only a weak one"
    assert [event.version for event in await events_of(board, "source.*")] == ["v1", "v2"]
