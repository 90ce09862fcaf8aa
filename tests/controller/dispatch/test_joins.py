"""A join completes only with events that are still true."""

from functools import partial

import pytest

from blackboard import Agent, connect
from blackboard.model.operations.sandbox import AdvanceClock
from blackboard.server.daemon import Options, serving
from tests.waits import listed

GREEN = {"type": "finding.promoted", "attribute": "tests", "value": "green"}
APPROVED = {"type": "observation.added", "attribute": "review", "value": "approved"}


async def register(options, *conditions, name="deployer"):
    """Stores a join. No worker runs, so its tasks stay queued."""
    agent = Agent(name, **options)
    agent.on_all(*conditions, own_writes=True)(lambda task: None)
    async with agent.running():
        pass


async def joined(board):
    await board.settle(tasks=False)
    return len(await listed(board.tasks()))


async def report(team, result, **options):
    for name in "ab":
        await team[name].observe("app", "tests", result, confidence=0.9, **options)


def review(reviewer, verdict="approved", **options):
    return reviewer.observe("app", "review", verdict, **options)


@pytest.mark.parametrize("how", ["outvoted", "ruled out", "retracted", "forgotten"])
async def test_half_a_join_lapses_when_its_finding_is_demoted(board, team, agent_options, how):
    await register(agent_options, GREEN, APPROVED)
    await report(team, "green")
    assert await joined(board) == 0
    if how == "outvoted":
        await report(team, "red")
    elif how == "ruled out":
        await board.make_ruling("app", "tests", "red", reason="flaky")
    elif how == "retracted":
        await board.retract((await listed(board.observations()))[-1].id)
    else:
        await board.forget(source="b")
    await review(team["c"])
    assert await joined(board) == 0
    if how == "ruled out":
        await board.withdraw_ruling("app", "tests")
    await report(team, "green")
    assert await joined(board) == 1


async def test_a_demotion_counts_in_the_turn_that_decides_it(board, team, agent_options):
    await register(agent_options, GREEN, APPROVED)
    await board.set_policy("tests", min_voices=1, threshold=0.3)
    await team["a"].observe("app", "tests", "green", confidence=0.99)
    assert await joined(board) == 0 and await board.get("app", "tests")
    rows = [("tests", "red"), ("review", "approved")]
    await team["a"].observe_many({"subject": "app", "attribute": a, "value": v} for a, v in rows)
    assert await joined(board) == 0


@pytest.mark.parametrize(
    "how", ["retracted", "replaced", "replaced in private", "refuted", "expired", "forgotten"]
)
async def test_half_a_join_lapses_when_its_observation_ends(board, team, agent_options, how):
    await register(agent_options, GREEN, APPROVED, name="c")
    reviewer = team["c"]
    namespace = "private/c" if how == "replaced in private" else None
    says = partial(review, reviewer, namespace=namespace)
    approval = await says(ttl=0.001 if how == "expired" else None)
    if how == "retracted":
        await reviewer.retract(approval.id)
    elif how == "refuted":
        await says(refutes=True)
    elif how == "forgotten":
        await board.forget(source="c")
    elif how != "expired":
        await says("rejected")
    await report(team, "green")
    assert await joined(board) == 0
    await says()
    assert await joined(board) == 1


async def test_an_earlier_event_that_is_still_true_completes_the_join(board, team, agent_options):
    deployer, seen = Agent("deployer", **agent_options), []
    deployer.on_all(GREEN, APPROVED)(lambda task: seen.append(task.events[0].source))
    async with deployer.running():
        await review(team["c"])
        await team["d"].retract((await review(team["d"])).id)
        await report(team, "green")
        await board.settle()
    assert seen == ["c"]


async def test_values_that_do_not_compete_do_not_replace_each_other(board, team, agent_options):
    await board.set_policy("review", many=True)
    await register(agent_options, GREEN, APPROVED)
    await review(team["c"])
    await review(team["c"], "needs docs")
    await report(team, "green")
    assert await joined(board) == 1


async def test_a_repeated_observation_counts_and_an_outdated_one_does_not(
    board, team, agent_options
):
    approval, rejection = await review(team["c"]), await review(team["d"], "rejected")
    await register(agent_options, GREEN, APPROVED)
    await report(team, "green")
    await review(team["d"], observed_at=approval.time)
    assert approval.time < rejection.time and await joined(board) == 0
    await review(team["c"], cites=[approval.id])
    assert await joined(board) == 1


async def test_half_a_join_lapses_when_its_ruling_is_withdrawn(board, team, agent_options):
    await register(agent_options, {"type": "ruling.made", "value": "green"}, APPROVED)
    await board.make_ruling("app", "tests", "green", reason="checked")
    await board.withdraw_ruling("app", "tests")
    await review(team["c"])
    assert await joined(board) == 0
    await board.make_ruling("app", "tests", "green", reason="checked again")
    assert await joined(board) == 1


async def test_a_join_may_wait_for_the_end_of_its_own_event(board, team, agent_options):
    await register(agent_options, GREEN, GREEN | {"type": "finding.demoted"})
    await report(team, "green")
    assert await joined(board) == 0
    await report(team, "red")
    assert await joined(board) == 1


async def test_a_finding_that_expired_while_no_controller_ran_completes_no_join(
    redis_url, tmp_path
):
    (config := tmp_path / "config.toml").write_text("[sandbox]\nclock = true")

    def start(role):
        return serving(Options(tmp_path / role, port=0, redis=redis_url, role=role, config=config))

    async with start("gateway") as url:
        options = {"url": url, "token": (tmp_path / "gateway/admin.token").read_text()}
        async with connect("ops", **options) as board:
            async with start("controller"):
                await register({"board": "ops", **options}, GREEN, APPROVED)
                await board.set_policy("tests", min_voices=1, threshold=0.3)
                await board.observe("app", "tests", "green", confidence=0.99, ttl=600)
                assert await joined(board) == 0 and await board.get("app", "tests")
            await board._call(AdvanceClock.of(seconds=601))
            await review(board)
            async with start("controller"):
                assert await joined(board) == 0
