import os
import shutil

import numpy as np
import pytest

from blackboard.model.errors import SetupError, Unavailable
from blackboard.recall import embedders
from blackboard.recall.embedders import open_embedder
from tests.integrations.needs import needs
from tests.recall.endpoint import embedding_endpoint, vector_of


@pytest.fixture(scope="module")
def onnxruntime():
    needs("onnxruntime", how="uv sync --extra embeddings")


@pytest.fixture(scope="module")
def model(onnxruntime):
    """Skips only if the files cannot be fetched, and never where CI requires the model."""
    from huggingface_hub import hf_hub_download

    try:
        hf_hub_download(embedders.DEFAULT_MODEL, "tokenizer.json")
    except Exception as error:
        if "onnxruntime" in os.environ.get("BLACKBOARD_TEST_REQUIRE", ""):
            raise
        pytest.skip(f"Hugging Face cannot be reached: {error}")
    return open_embedder(embedders.DEFAULT_MODEL)


def test_an_old_tokenizers_counts_as_no_extra(onnxruntime, tmp_path, monkeypatch):
    (info := tmp_path / "tokenizers-0.22.1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: tokenizers\nVersion: 0.22.1\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert open_embedder("auto") is None
    with pytest.raises(SetupError, match=r"tokenizers 0\.22\.1 is older"):
        open_embedder(embedders.DEFAULT_MODEL)


def test_the_local_model_embeds_similar_meanings_closely(model):
    asked, near, far = model.embed(["a sick dog", "the puppy is ill", "tax law " * 5000])
    assert asked @ near > 0.5 > 0.2 > asked @ far


def test_a_model_in_a_folder_is_the_same_model(model, tmp_path):
    for file in embedders._locate(model.name):
        shutil.copy(file, tmp_path)
    copy = open_embedder(str(tmp_path))
    assert copy.fingerprint == model.fingerprint
    assert np.array_equal(copy.embed(["one", "two words"])[:1], model.embed(["one"]))


def test_a_folder_without_a_valid_model_is_explained(onnxruntime, tmp_path):
    with pytest.raises(SetupError, match=r"needs tokenizer\.json"):
        open_embedder(str(tmp_path))
    (tmp_path / "model.onnx").write_text("cut short")
    (tmp_path / "tokenizer.json").write_text("{")
    with pytest.raises(SetupError, match="cannot be loaded"):
        open_embedder(str(tmp_path))


def test_an_endpoint_gets_the_key_and_its_rows_are_put_in_order():
    with embedding_endpoint() as endpoint:
        vectors = open_embedder("m", url=endpoint.url + "/", key="k").embed(["car", "doctor"])
    assert vectors.tolist() == [vector_of("car", "m"), vector_of("doctor", "m")]
    assert endpoint.keys == {"Bearer k"}


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((500, "out of memory"), "500.*out of memory"),
        ((302, ""), "302"),
        ((200, "<html>"), "one vector for each"),
        ((200, '{"data": []}'), "one vector for each"),
        ((200, '{"data": [{"embedding": []}]}'), "one vector for each"),
        ((200, '{"data": [{"embedding": [NaN]}]}'), "one vector for each"),
    ],
)
def test_a_failing_endpoint_is_named(reply, message):
    with embedding_endpoint() as endpoint, pytest.raises(Unavailable, match=message):
        endpoint.reply = reply
        open_embedder("m", url=endpoint.url).embed(["car"])


@pytest.mark.parametrize("status", [400, 500])
def test_a_text_that_the_endpoint_cannot_take_is_shortened_or_skipped(status):
    texts = ["doctor", "car " * 2000, "forbidden", "car"]
    with embedding_endpoint() as endpoint:
        endpoint.longest, endpoint.refusal = 500, status
        vectors = open_embedder("m", url=endpoint.url).embed(texts)
    assert vectors.tolist() == [vector_of(word, "m") for word in ("doctor", "car", "", "car")]


def test_a_query_in_the_url_is_sent_but_no_key_is_shown():
    with embedding_endpoint() as endpoint:
        embedder = open_embedder("m", url=endpoint.url + "?api-version=1&code=hidden", key="hush")
        assert embedder.embed(["car"]).tolist() == [vector_of("car", "m")]
        endpoint.reply = (401, "Wrong key: hush")
        with pytest.raises(Unavailable, match=r"embeddings failed .*Wrong key: \*\*\*"):
            embedder.embed(["car"])
    assert endpoint.paths[0] == "/v1/embeddings?api-version=1&code=hidden"


async def test_the_server_recalls_by_meaning_with_the_local_model(model, start_daemon):
    daemon = start_daemon(env={"BLACKBOARD_EMBEDDINGS": "auto"}, config="[recall]\nwait = 120")
    async with daemon.connect("ops") as board:
        while (await board.memory_status()).model is None:
            pass
        await board.remember_many({"text": text} for text in ("taxes are due", "the puppy is ill"))
        assert (await board.recall("a sick dog"))[0].text == "the puppy is ill"


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "LocalHost", "127.1"])
def test_an_endpoint_on_loopback_is_never_reached_through_a_proxy(system_proxy, host):
    with embedding_endpoint() as endpoint:
        open_embedder("m", url=endpoint.url.replace("127.0.0.1", host), key="k").embed(["private"])
    assert (endpoint.texts, system_proxy.requests) == (["private"], [])


def test_any_other_endpoint_is_reached_through_the_proxy(system_proxy):
    with pytest.raises(Unavailable, match="502"):
        open_embedder("m", url="http://embeddings.invalid/v1").embed(["text"])
    assert system_proxy.requests == ["http://embeddings.invalid/v1/embeddings"]
