"""Vectors quantised to one byte a dimension, and their cosines with a query."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from blackboard.recall.columns import Floats, Mask, Slots, grow

_MAX_EXACT_SEARCH = 10_000
_SHORTLIST = 1_600


def pack(vector: Floats) -> bytes:
    """The stored form. Only the direction counts, so each vector uses the whole range."""
    peak = max(float(np.abs(vector).max()), 1e-12)
    return bytes(np.rint(vector * (127 / peak)).astype(np.int8).tobytes())


def unit_length(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12), np.float32)


def unpack(packed: bytes) -> Floats:
    vector = np.frombuffer(packed, np.int8).astype(np.float32)
    return vector / np.float32(max(float(np.linalg.norm(vector)), 1e-12))


def _signs(rows: NDArray[np.int8] | Floats) -> NDArray[np.uint64]:
    bits = np.zeros((len(rows), -(-rows.shape[1] // 64) * 64), np.bool_)
    bits[:, : rows.shape[1]] = rows > 0
    return np.packbits(bits, axis=1).view(np.uint64)


class VectorIndex:
    def __init__(self) -> None:
        self._rows = np.zeros((0, 0), np.int8)
        self._signs = np.zeros((0, 0), np.uint64, order="F")
        self._scales = np.zeros(0, np.float32)
        """One over each row's length; 0 for a slot with no vector, 1 for a vector of zeros."""

    def reserve(self, slot: int) -> None:
        self._rows = grow(self._rows, slot)
        self._signs = grow(self._signs, slot)
        self._scales = grow(self._scales, slot)

    def fits(self, dimensions: int) -> bool:
        return self._rows.shape[1] == dimensions

    def set(self, slots: Sequence[int], packed: Sequence[bytes]) -> None:
        """The vectors all have one size."""
        rows = np.frombuffer(b"".join(packed), np.int8).reshape(len(packed), -1)
        signs = _signs(rows)
        if not self.fits(rows.shape[1]):
            # Another size means another model, with whose vectors the old ones cannot be compared.
            self._rows = np.zeros((len(self._scales), rows.shape[1]), np.int8)
            self._signs = np.zeros((len(self._scales), signs.shape[1]), np.uint64, order="F")
            self._scales[:] = 0
        self._rows[slots], self._signs[slots] = rows, signs
        self._scales[slots] = 1 / np.maximum(np.linalg.norm(rows.astype(np.float32), axis=1), 1)

    def remove(self, slot: int) -> None:
        self._rows[slot] = self._signs[slot] = self._scales[slot] = 0

    def has_vector(self, size: int) -> Mask:
        return self._scales[:size] > 0

    def has_direction(self, size: int) -> Mask:
        """Leaves out the zeros that stand for a text that the model refused."""
        return (self._scales[:size] > 0) & (self._scales[:size] < 1)

    def get(self, slot: int) -> Floats:
        return np.asarray(self._rows[slot] * self._scales[slot], np.float32)

    def cosines(self, query: Floats, slots: Slots) -> Floats:
        return np.asarray(self._rows[slots].astype(np.float32) @ query * self._scales[slots])

    def nearest(self, query: Floats, visible: Mask, also: Slots) -> Floats:
        """Each slot's cosine, kept above 0; 0 for the slots that were not compared.

        Reading every row of a large index takes too long. There, only `also` and the rows whose
        signs agree most with the query's are read.
        """
        size = len(visible)
        usable = visible & self.has_direction(size)
        slots = np.flatnonzero(usable)
        if len(slots) > _MAX_EXACT_SEARCH:
            hamming = np.zeros(size, np.uint16)
            for column, word in enumerate(_signs(query[None])[0]):
                hamming += np.bitwise_count(self._signs[:size, column] ^ word)
            sample = np.sort(hamming[slots[::16]], kind="stable")
            close = np.flatnonzero(usable & (hamming <= sample[_SHORTLIST // 16]))
            slots = np.concatenate([close, also[usable[also]]])
        cosines = np.zeros(size, np.float32)
        cosines[slots] = np.maximum(self.cosines(query, slots), 1e-4)
        return cosines
