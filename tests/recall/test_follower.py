import anyio

from blackboard.model.scopes import background
from blackboard.model.settings import RecallSettings
from blackboard.recall.service.embedding_model import EmbeddingModel
from blackboard.recall.service.follower import BoardFollower
from namespaces.board_store import BoardStore
from namespaces.redis import notifications
from namespaces.redis.client import open_redis
from namespaces.stores import recall
from tests.waits import eventually


async def test_an_idle_board_is_not_polled_and_a_write_is_still_noticed(server, board, monkeypatch):
    reads, read = [], recall.changes
    monkeypatch.setattr(recall, "changes", lambda *given: reads.append(1) or read(*given))
    monkeypatch.setattr(notifications, "POLL_INTERVAL", 0.001)
    await board.remember("first")
    async with open_redis(server.redis_url) as redis, background() as tasks:
        store = BoardStore(redis, board.name)
        follower = BoardFollower(store, EmbeddingModel(RecallSettings(model="none")))
        tasks.start_soon(follower.follow)
        await eventually(lambda: len(follower.index) == 1)
        with store.watch("nothing") as watch, anyio.fail_after(60):
            for _ in range(100):
                await watch.wait()
        assert len(reads) < 10
        await board.remember("second")
        await eventually(lambda: len(follower.index) == 2)
