"""A segment's dense vectors in one space. A row may have none, one or several."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edgewise.vision.arrays import Array
from edgewise.vision.compiled import kernel

_LARGEST = np.iinfo(np.int16).max


class Dense(NamedTuple):
    #: The vectors of row k are those from `starts[k]` to `starts[k + 1]`.
    starts: Array
    #: int16, with a scale for each vector. That is as small as float16, which numba cannot read.
    integers: Array
    scales: Array

    @classmethod
    def of(cls, rows: Sequence[Array], size: int) -> "Dense":
        vectors = np.concatenate([row.reshape(-1, size) for row in rows], dtype=np.float32)
        scales = np.maximum(np.abs(vectors).max(axis=1) / _LARGEST, np.finfo(np.float32).tiny)
        starts = np.cumsum([0, *(row.size // size for row in rows)])
        return cls(starts, np.rint(vectors / scales[:, None]).astype(np.int16), scales)

    @classmethod
    def joined(cls, sources: Sequence[tuple["Dense", Array]]) -> "Dense":
        """The rows that each source's mask keeps, one source after another."""
        counts, integers, scales = [np.zeros(1, np.int64)], [], []
        for (starts, own_integers, own_scales), kept in sources:
            lengths = starts[1:] - starts[:-1]
            chosen = kept.repeat(lengths)
            counts.append(lengths[kept])
            integers.append(own_integers.compress(chosen, axis=0))
            scales.append(own_scales[chosen])
        return cls(np.concatenate(counts).cumsum(), np.concatenate(integers), np.concatenate(scales))

    def floats(self, chosen: slice = slice(None)) -> Array:
        vectors: Array = self.integers[chosen] * self.scales[chosen, None]
        return vectors

    def vectors(self) -> list[Array]:
        """A matrix for each row."""
        return np.split(self.floats(), self.starts[1:-1])

    def scores(self, query: Array, rows: Array) -> Array:
        """For each of `rows`, the best products of the query's vectors, summed. -inf if it has none."""
        return _scores(*self, query, rows)


@kernel
def _scores(starts: Array, integers: Array, scales: Array, query: Array, rows: Array) -> Array:
    scores = np.zeros(len(rows), np.float32)
    for k, row in enumerate(rows):
        own, own_scales = integers[starts[row] : starts[row + 1]], scales[starts[row] : starts[row + 1]]
        for asked in range(len(query)):
            best = np.float32(-np.inf)
            for vector in range(len(own)):
                product = np.float32(0)
                for axis in range(own.shape[1]):
                    product += query[asked, axis] * np.float32(own[vector, axis])
                best = max(best, product * own_scales[vector])
            scores[k] += best
    return scores
