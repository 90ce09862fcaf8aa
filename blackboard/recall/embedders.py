"""Turns text into vectors: with a local ONNX model, through an endpoint, or not at all."""

import hashlib
import importlib.metadata
import importlib.util
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from blackboard.model.errors import SetupError
from blackboard.recall.columns import Floats
from blackboard.recall.embedding_endpoint import EndpointEmbedder
from blackboard.recall.vectors import unit_length

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_MAX_TOKENS = 256
_MAX_CHARS = 4000
_LIBRARIES = ("onnxruntime", "tokenizers", "huggingface_hub")


class Embedder(Protocol):
    name: str
    """The model, as the user named it."""
    fingerprint: str
    """Vectors can be compared only if they were made under the same fingerprint."""

    def embed(self, texts: Sequence[str]) -> Floats:
        """One row of length 1 for each text. Raises `Unavailable` if it may work later.

        The row of a text that the model refuses is all zeros.
        """


def open_embedder(model: str, *, url: str | None = None, key: str | None = None) -> Embedder | None:
    """The embedder that the settings name.

    `model` is `none`, `auto` (the default model, if the extra `embeddings` is installed), a
    folder, a name on Hugging Face or, with `url`, a model of that endpoint.
    """
    if model == "none":
        return None
    if url:
        if model == "auto":
            raise SetupError(f"Name the model that the embedding endpoint {url} should use.")
        return EndpointEmbedder(model, url, key)
    if (missing := _missing_library()) is None:
        return LocalEmbedder(DEFAULT_MODEL if model == "auto" else model)
    if model == "auto":
        return None
    raise SetupError(
        f'The embedding model "{model}" needs the extra `embeddings`, but {missing}. '
        'Run `pip install ".[embeddings]"` in the project\'s folder.'
    )


def _missing_library() -> str | None:
    for library in _LIBRARIES:
        if importlib.util.find_spec(library) is None:
            return f"{library} is not installed"
    if (version := importlib.metadata.version("tokenizers")).startswith("0."):
        return f"tokenizers {version} is older than 1.0 (CrewAI pins it, so serve apart from that)"
    return None


class LocalEmbedder:
    """A sentence-transformers model in ONNX form, with mean pooling, on one thread."""

    def __init__(self, model: str) -> None:
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        weights, vocabulary = _locate(model)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        try:
            self._tokenizer = Tokenizer.from_file(str(vocabulary)).compile()
            self._session = onnxruntime.InferenceSession(
                str(weights), options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # Both libraries raise plain exceptions from native code.
            raise SetupError(
                f'The embedding model "{model}" cannot be loaded ({error}). '
                f"Fetch {weights.name} and {vocabulary.name} again."
            ) from error
        self._inputs = [node.name for node in self._session.get_inputs()]
        self.name = model
        with weights.open("rb") as file:
            self.fingerprint = hashlib.file_digest(file, "sha256").hexdigest()[:16]

    def embed(self, texts: Sequence[str]) -> Floats:
        # One text a run: a quantised model scales by the whole batch, so in a batch a text's
        # vector would depend on its neighbours. With no padding it is no slower.
        return unit_length(np.array([self._embed_one(text) for text in texts], np.float32))

    def _embed_one(self, text: str) -> Any:
        encoding = self._tokenizer.encode(text[:_MAX_CHARS])
        kept = [t for t, real in zip(encoding.ids, encoding.attention_mask, strict=True) if real]
        if len(kept) > _MAX_TOKENS:
            kept = kept[: _MAX_TOKENS - 1] + kept[-1:]
        tokens = np.array([kept], np.int64)
        known = {"input_ids": tokens, "attention_mask": np.ones_like(tokens)}
        feed = {name: known.get(name, np.zeros_like(tokens)) for name in self._inputs}
        output = self._session.run(None, feed)[0][0]
        return output.mean(axis=0) if output.ndim == 2 else output


def _locate(model: str) -> tuple[Path, Path]:
    """The files of a model's weights and tokenizer."""
    folder = Path(model).expanduser()
    if folder.is_dir():
        weights = next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)
        if weights is None or not (folder / "tokenizer.json").is_file():
            raise SetupError(
                f"The folder {folder} is not an embedding model: it needs tokenizer.json and one "
                f"of {', '.join(_WEIGHTS)}."
            )
        return weights, folder / "tokenizer.json"
    from huggingface_hub import hf_hub_download

    last_error: Exception | None = None
    # The cache comes first, so that a restart needs no network and gets the same weights.
    for cached in (True, False):
        for name in _WEIGHTS:
            try:
                found = hf_hub_download(model, name, local_files_only=cached)
                vocabulary = hf_hub_download(model, "tokenizer.json", local_files_only=cached)
            except Exception as error:  # Its errors differ by release and by HTTP library.
                last_error = error
            else:
                return Path(found), Path(vocabulary)
    raise SetupError(
        f'The embedding model "{model}" is not a folder, and Hugging Face gave no ONNX weights '
        f"for it ({type(last_error).__name__}). Check the name and the network, or name a folder."
    ) from last_error
