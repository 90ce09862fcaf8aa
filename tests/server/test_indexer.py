"""The indexing process, with vectors from an endpoint on loopback."""

import json

import anyio
import psutil
import pytest

from blackboard.model.errors import SetupError
from blackboard.recall.service.follower import MIN_SAVED_ENTRIES
from namespaces.redis.keys import board_prefix
from tests.integrations.needs import needs
from tests.recall.endpoint import embedding_endpoint


@pytest.fixture
def endpoint():
    with embedding_endpoint() as server:
        yield server


@pytest.fixture
def daemon(start_daemon, endpoint):
    env = {"BLACKBOARD_EMBEDDINGS": "small", "BLACKBOARD_EMBEDDINGS_URL": endpoint.url}
    return start_daemon(env=env, config="[recall]\nwait = 120")


def indexers(daemon):
    children = psutil.Process(daemon.process.pid).children()
    return [child for child in children if "blackboard.recall.service" in child.cmdline()]


async def until(condition):
    while not condition():
        await anyio.sleep(0.01)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def nearest(board, query):
    return (await board.recall(query, mode="vector", k=1))[0].text


async def test_a_restart_embeds_nothing_again_and_another_model_embeds_all(daemon, endpoint):
    async with daemon.connect("ops", "a") as board:
        await board.observe("checkout", "status", "up")
        assert indexers(daemon) == []
        await board.remember_many([{"text": "the car"}, {"text": "the doctor"}])
        assert await nearest(board, "physician") == "the doctor"

        (indexer,) = indexers(daemon)
        endpoint.texts.clear()
        await daemon.restart()
        await until(lambda: has_ended(indexer))
        assert await nearest(board, "automobile") == "the car"
        indexers(daemon)[0].kill()
        assert await nearest(board, "physician") == "the doctor"
        assert endpoint.texts == ["automobile", "physician"]

        daemon.extra_env["BLACKBOARD_EMBEDDINGS"] = "large"
        await daemon.restart()
        assert await nearest(board, "automobile") == "the car"
        assert {"the car", "the doctor"} <= set(endpoint.texts)
        status = await board.memory_status()
        assert (status.model, status.memories, status.unembedded) == ("large", 2, 0)


async def test_a_restart_reads_stored_analyses_which_go_with_their_memories(start_daemon):
    def stored():
        with daemon.redis() as client:
            return client.hgetall(board_prefix("ops") + "memory_analyses")

    async def found(query):
        return [(hit.id, hit.score, hit.path) for hit in await board.recall(query)]

    daemon = start_daemon(env={"BLACKBOARD_EMBEDDINGS": "none"})
    async with daemon.connect("ops") as board:
        await board.remember_many({"text": f"note {n}"} for n in range(MIN_SAVED_ENTRIES))
        film = await board.remember("Jaws was directed by Steven Spielberg.", title="Jaws")
        man = await board.remember("Steven Spielberg was born in Cincinnati.")
        before = await found("Where was the director of Jaws born?")
        assert {film.id, man.id} <= {id for id, *_ in before}
        await until(lambda: b"%d" % man.seq in stored())

        # An analysis with a valid tag is believed, which shows that the text is not read again.
        key, analyses = board_prefix("ops") + "memory_analyses", stored()
        with daemon.redis() as client:
            client.hset(key, film.seq, b"X" + analyses[b"%d" % film.seq].replace(b"jaw", b"paw"))
            client.hset(key, man.seq, analyses[b"%d" % man.seq].replace(b"cincinnati", b"ohio"))
        indexers(daemon)[0].kill()
        assert (await board.recall("ohio"))[0].id == man.id
        assert await found("paws") == []
        with daemon.redis() as client:
            client.hset(key, man.seq, analyses[b"%d" % man.seq])
        await daemon.restart()
        assert await found("Where was the director of Jaws born?") == before

        await board.forget(id=man.id)
        assert await found("Cincinnati") == []
        assert b"cincinnati" not in b"".join(stored().values())


async def test_a_memory_forgotten_while_it_is_embedded_never_appears(daemon, endpoint):
    async with daemon.connect("ops", "a") as board:
        endpoint.open.clear()
        erased = await board.remember("the car")
        await until(lambda: "the car" in endpoint.texts)
        await board.forget(id=erased.id)
        kept = await board.remember("the doctor")
        endpoint.open.set()
        assert [hit.id for hit in await board.recall("automobile car")] == [kept.id]
    with daemon.redis() as client:
        (key,) = client.keys("*memory_vectors")
        assert client.hkeys(key) == [str(kept.seq).encode()]


async def test_recall_falls_back_to_text_while_the_endpoint_is_down(daemon, endpoint):
    async with daemon.connect("ops", "a") as board:
        endpoint.reply = (503, "")
        await board.remember("the car")
        assert [hit.text for hit in await board.recall("car")] == ["the car"]
        assert "503" in (await board.memory_status()).note
        with pytest.raises(SetupError, match="503"):
            await board.recall("car", mode="vector")
        endpoint.reply = None
        while (await board.memory_status()).unembedded:
            await anyio.sleep(0.05)
        assert await nearest(board, "automobile") == "the car"


async def test_a_model_that_cannot_be_loaded_is_explained(start_daemon, tmp_path):
    needs("onnxruntime", how="uv sync --extra embeddings")
    async with start_daemon(env={"BLACKBOARD_EMBEDDINGS": str(tmp_path)}).connect("ops") as board:
        await board.remember("the car")
        assert len(await board.recall("car")) == 1
        assert "is not an embedding model" in (await board.memory_status()).note


async def test_the_indexing_process_logs_as_json_when_the_daemon_does(start_daemon, tmp_path):
    (empty := tmp_path / "no-model").mkdir()
    daemon = start_daemon("--log-format", "json", env={"BLACKBOARD_EMBEDDINGS": str(empty)})
    async with daemon.connect("logs", "a") as board:
        await board.remember("DNS was down")
        await board.recall("DNS")
    lines = [json.loads(line) for line in daemon.log.read_text().splitlines()]
    assert "blackboard.recall" in {line["logger"] for line in lines}
