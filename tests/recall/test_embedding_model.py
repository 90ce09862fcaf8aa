import pytest

from blackboard.model.settings import RecallSettings
from blackboard.recall.service import embedding_model
from blackboard.recall.service.embedding_model import EmbeddingModel
from tests.recall.endpoint import embedding_endpoint, vector_of
from tests.waits import eventually


@pytest.fixture
def endpoint():
    with embedding_endpoint() as server:
        yield server


async def load(endpoint, monkeypatch, recovery_timeout):
    monkeypatch.setattr(embedding_model, "_RECOVERY_TIMEOUT", recovery_timeout)
    model = EmbeddingModel(RecallSettings(model="m", url=endpoint.url))
    await model.load()
    return model


async def test_an_open_breaker_fails_fast_without_calling_the_endpoint(endpoint, monkeypatch):
    model = await load(endpoint, monkeypatch, recovery_timeout=3600)
    endpoint.reply = (503, "")
    assert await model.embed_query("car") is None
    endpoint.reply = None
    assert await model.embed_query("car") is None
    assert (endpoint.texts, model.is_usable) == ([], False)
    assert "503" in model.note


async def test_a_query_that_times_out_opens_the_breaker(endpoint, monkeypatch):
    model = await load(endpoint, monkeypatch, recovery_timeout=3600)
    monkeypatch.setattr(embedding_model, "_QUERY_TIMEOUT", 0.01)
    endpoint.open.clear()
    assert await model.embed_query("car") is None
    assert not model.is_usable
    assert "took over" in model.note


async def test_only_a_successful_probe_closes_the_breaker(endpoint, monkeypatch, caplog):
    model = await load(endpoint, monkeypatch, recovery_timeout=0.01)
    endpoint.reply = (503, "")
    for _ in range(3):
        await eventually(lambda: model.is_usable)
        assert await model.embed_query("car") is None
        assert "503" in model.note
    assert caplog.text.count("503") == 1

    endpoint.reply = None
    await eventually(lambda: model.is_usable)
    assert (await model.embed_query("car")).tolist() == vector_of("car", "m")
    assert "503" not in model.note


async def test_an_endpoints_retry_after_outlasts_the_breaker(endpoint, monkeypatch):
    model = await load(endpoint, monkeypatch, recovery_timeout=0.001)
    endpoint.reply, endpoint.headers = (429, "Quota is used up"), {"Retry-After": "120"}
    assert await model.embed_query("car") is None
    await eventually(lambda: not model._breaker.opened)
    assert await model.embed_query("car") is None
    assert len(endpoint.paths) == 1
    assert "Quota is used up" in model.note
