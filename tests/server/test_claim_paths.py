import unicodedata

import anyio
import pytest

from blackboard import Agent, Forbidden, InvalidInput, LeaseLost, NotFound, WrongState
from tests.waits import eventually, listed, take


@pytest.mark.parametrize(
    ("held", "wanted", "is_free"),
    [
        ("src/auth/", "src/auth/login.py", False),
        ("src/auth/deep/login.py", "./src", False),
        ("src\\auth\\a.py", "src//x/../auth/a.py", False),
        ("café.md", unicodedata.normalize("NFD", "café.md"), False),
        (".", "src/a.py", False),
        ("src/a.py", "./", False),
        ("/", "/etc/hosts", False),
        ("/etc/hosts", "/", False),
        ("src/auth", "src/auth.py", True),
        ("src/auth.py", "src/auth", True),
        ("src/auth/a.py", "src/auth/b.py", True),
    ],
)
async def test_a_path_excludes_its_spellings_its_folders_and_its_files(team, held, wanted, is_free):
    first = await team["a"].claim(held, paths=True)
    second = await team["b"].claim(wanted, paths=True)
    assert (second is not None) == is_free
    await first.release()
    assert second or await team["b"].claim(wanted, paths=True)


async def test_a_file_that_is_done_or_expired_does_not_hold_its_folder(board, team):
    await (await team["a"].claim("src/a.py", paths=True)).done()
    late = await team["a"].claim("src/b.py", paths=True, lease=0.01)
    await eventually(lambda: team["b"].claim("src", paths=True))
    for change in (late.renew, late.done):
        with pytest.raises(LeaseLost):
            await change()
    with pytest.raises(InvalidInput, match="deep"):
        await board.claim("a/" * 100, paths=True)


async def test_rivals_for_overlapping_sets_get_all_their_keys_or_none(board, team):
    won = []

    async def compete(name, keys):
        if claim := await team[name].claim(*keys, all=True):
            won.append(claim)

    async with anyio.create_task_group() as tasks:
        for name, keys in {"a": "xyy", "b": "yz", "c": "zx"}.items():
            tasks.start_soon(compete, name, keys)
    (claim,) = won
    assert [each.key for each in await listed(board.claims())] == sorted(claim.keys)
    await claim.done("both")
    assert [each.result for each in await listed(board.claims(state="done"))] == ["both"] * 2
    await claim.reopen()
    assert await team["d"].claim(*"xyz", all=True)


async def test_only_who_did_the_work_or_an_operator_reopens_it(board, team):
    old = await team["a"].claim("src/a.py", paths=True)
    with pytest.raises(WrongState, match="not done"):
        await old.reopen()
    await old.done()
    with pytest.raises(Forbidden):
        await team["b"].reopen_claim("src/a.py")
    await board.reopen_claim("./src/a.py")
    with pytest.raises(NotFound):
        await board.reopen_claim("src/a.py")
    await (await team["a"].claim("src/a.py")).done()
    with pytest.raises(WrongState, match="another claim"):
        await old.reopen()


async def test_each_change_is_an_event_whose_key_can_be_forgotten(board, team):
    await (await team["a"].claim("ann@example.com")).release()
    await (await team["a"].claim("two")).done()
    await team["b"].claim("three", lease=0.01)
    async with board.subscribe("claim.*", after="oldest") as events:
        seen = [(e.type, e.key, e.source) for e in await take(events, 6)]
    assert seen == [
        ("claim.taken", "ann@example.com", "a"),
        ("claim.released", "ann@example.com", "a"),
        ("claim.taken", "two", "a"),
        ("claim.done", "two", "a"),
        ("claim.taken", "three", "b"),
        ("claim.expired", "three", "b"),
    ]
    await board.forget(subject="ann@example.com")
    async with board.subscribe("claim.*", after="oldest") as events:
        assert [e.subject for e in await take(events, 3)] == [None, None, "two"]


async def test_an_agent_wakes_when_a_matching_key_is_done(board, team, agent_options):
    reviewer, woken = Agent("reviewer", **agent_options), []

    @reviewer.on("claim.done", subject="src/*")
    async def review(task):
        woken.append(task.event.key)

    async with reviewer.running():
        await (await team["a"].claim("docs/a.md", "src/a.py", all=True)).done()
        await board.settle()
    assert woken == ["src/a.py"]
