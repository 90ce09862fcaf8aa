import random

import anyio
import pytest

from blackboard import Blobs, Forbidden, InvalidInput, LimitExceeded, NotFound, WrongState
from blackboard.model.operations.blobs import DeleteBlobs, PutBlobPart, PutBlobs
from tests.waits import listed

LARGE = random.Random(0).randbytes(2_500_000)


@pytest.fixture
def blobs(team):
    return Blobs(team["a"], "private/a")


async def test_any_bytes_come_back_and_deleting_frees_them_all(blobs, board):
    stored = {"empty": b"", "marks": b"@x 1 2", "é\0": bytes(range(256)), "large": LARGE}
    await blobs.put(stored)
    await blobs.put(
        {"large": LARGE[::-1], "marks": b"late", "new": b"1"}, if_absent=["marks", "new"]
    )
    stored |= {"large": LARGE[::-1], "new": b"1"}
    assert await blobs.get(*stored, "free") == stored
    assert await listed(blobs.items()) == sorted(stored.items())
    await blobs.delete("large", "free")
    await blobs.clear()
    assert (await board.summary()).bytes == 0


async def test_a_listing_stays_within_its_prefix_and_namespace(blobs, team):
    keys = [f"k{n:04}" for n in range(1200)]
    for start in (0, 600):
        await blobs.put(dict.fromkeys(["j", "l", *keys[start : start + 600]], b""))
    await Blobs(team["a"], "private/a/k").put({"k": b""})

    async def found(**how):
        return [key async for key, _ in blobs.items("k", **how)]

    assert await found() == await found(after="a") == await listed(blobs.keys("k")) == keys
    assert await found(reverse=True, after="z") == keys[::-1]
    assert await found(reverse=True, after="k0002") == ["k0001", "k0000"]
    await blobs.clear("k")
    assert await listed(blobs.keys()) == ["j", "l"]


async def test_a_refused_put_writes_nothing(blobs, team):
    with pytest.raises(NotFound, match="needs"):
        await blobs.put({"k": b"1"}, needs=["absent"])
    for entry, error in (
        ({"data": "not base64!"}, InvalidInput),
        ({"upload": "u"}, InvalidInput),
        ({"data": LARGE}, LimitExceeded),
        ({"upload": "never-sent", "parts": 2}, WrongState),
    ):
        with pytest.raises(error):
            entries = [{"key": "k"}, {"key": "bad", **entry}]
            await team["a"]._call(PutBlobs.of(namespace="private/a", blobs=entries))
    assert await listed(blobs.keys()) == []


async def test_namespace_rights_are_enforced(blobs, team):
    await blobs.put({"k": b"1"})
    theirs = Blobs(team["b"], "private/a")
    calls = [theirs.get("k"), listed(theirs.keys()), theirs.put({"k": LARGE}), theirs.clear()]
    for call in [*calls, theirs.delete("k"), Blobs(team["b"], "a").put({"k": b""})]:
        with pytest.raises(Forbidden):
            await call


async def test_a_resent_deletion_spares_later_blobs(blobs, team):
    deletion = DeleteBlobs(namespace="private/a", idempotency_key="once")
    for _ in range(2):
        await blobs.put({"k": b"1"})
        await team["a"]._call(deletion)
    assert await blobs.get("k") == {"k": b"1"}


async def test_a_large_blob_is_never_read_half_replaced(blobs):
    versions = [LARGE, LARGE[::-1]]
    await blobs.put({"k": LARGE})
    async with anyio.create_task_group() as tasks:

        async def replace():
            for turn in range(1, 4):
                await blobs.put({"k": versions[turn % 2]})
            tasks.cancel_scope.cancel()

        tasks.start_soon(replace)
        while True:
            assert (await blobs.get("k"))["k"] in versions


async def test_the_server_limits_an_upload_and_drops_an_abandoned_one(blackboard_sandbox):
    async with blackboard_sandbox() as box:
        with pytest.raises(LimitExceeded, match="graph_checkpoint_bytes"):
            for part in range(33):
                piece = PutBlobPart(namespace="a", upload="u", part=part, data=bytes(2**20))
                await box.board._call(piece)
        assert (await box.board.summary()).bytes == 32 * 2**20
        await box.advance(601)
        assert (await box.board.summary()).bytes == 0
