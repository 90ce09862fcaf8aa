import pytest

from blackboard import Agent, Forbidden, InvalidInput, sync
from tests.topics import findings_summary
from tests.waits import listed

NODES = {"logs": "dns", "metrics": "dns", "tls": "cert"}


async def observe_as_nodes(graph):
    return [await graph.speaking_as(n).observe("checkout", "cause", v) for n, v in NODES.items()]


async def test_parts_of_one_token_disagree_without_overwriting_each_other(board, team):
    written = await observe_as_nodes(team["a"])
    assert [each.source for each in written] == ["a/logs", "a/metrics", "a/tls"]
    assert sorted(await findings_summary(board)) == [
        ("cert", "candidate", 1),
        ("dns", "candidate", 1),
    ]
    assert (await board.topic("checkout", "cause")).contested
    assert [each.name for each in await listed(board.sources())] == [o.source for o in written]


async def test_a_token_and_its_parts_cannot_promote_a_finding_alone(board, team):
    await team["a"].observe("checkout", "cause", "dns")
    for part in "xyz":
        await team["a"].speaking_as(part).observe("checkout", "cause", "dns", origin=part)
    assert await findings_summary(board) == [("dns", "candidate", 1)]
    await team["b"].speaking_as("x").observe("checkout", "cause", "dns")
    assert (await findings_summary(board))[0][2] == 2


async def test_parts_that_were_declared_independent_are_voices(server, board):
    token = await board.create_token("graph", boards=[board.name], independent_parts=True)
    async with server.connect(board.name, token=token.secret) as graph:
        await observe_as_nodes(graph)
    assert [(v, voices) for v, _, voices in await findings_summary(board)] == [
        ("dns", 2),
        ("cert", 1),
    ]
    with pytest.raises(InvalidInput, match="independent_parts cannot go with group"):
        await board.create_token("graph", group="models", independent_parts=True)


async def test_every_kind_of_write_is_the_parts_and_the_token_can_take_it_back(board, team):
    part = team["a"].speaking_as("logs")
    written = [
        await part.abstain("s", "owner"),
        await part.observe_set("s", "issue", ["leak"]),
        *await part.observe_fields("s", "invoice", {"total": 3}),
        *await part.observe_many([{"subject": "s", "attribute": "size", "value": 1}]),
        await part.remember("Resolvers cache failures"),
    ]
    assert {each.source for each in written} == {part.source} == {"a/logs"}
    with pytest.raises(Forbidden):
        await team["b"].speaking_as("logs").retract(written[0].id)
    assert (await team["a"].retract(written[0].id)).ended == "retracted"
    await board.settle()
    forgotten = await board.forget(source="a", wait=False)
    assert (forgotten.observations, forgotten.memories) == (4, 1)
    await board.settle()
    assert await listed(board.sources()) == []


async def test_parts_in_a_task_all_write_and_do_not_wake_their_own_agent(board, agent_options):
    agent, woken = Agent("graph", **agent_options), []

    @agent.on("observation.added")
    async def investigate(task):
        woken.append(task.event.source)
        await observe_as_nodes(task.board)

    async with agent.running():
        await board.observe("checkout", "alert", "down")
        await board.settle()
    assert woken == ["operator"]
    assert len(await listed(board.observations(attribute="cause"))) == 3


@pytest.mark.parametrize("name", ["", "a/b", "a\nb", None, 3])
async def test_a_bad_name_of_a_part_is_refused(board, name):
    with pytest.raises(InvalidInput):
        board.speaking_as(name)


def test_the_sync_client_speaks_as_a_part(server):
    with sync.connect("sync-parts", name="graph", url=server.url, token=server.token) as graph:
        assert graph.speaking_as("logs").observe("s", "a", 1).source == "graph/logs"
