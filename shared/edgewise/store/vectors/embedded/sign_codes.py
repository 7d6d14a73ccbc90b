"""One bit for each dimension of a vector, from which a scan estimates its dot products.

It is RaBitQ (Gao and Long 2024): the signs of the centred vector after a fixed rotation, which spreads its
length over all dimensions, and a factor that makes the estimate unbiased.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from edgewise.store.vectors.embedded.dense import Dense
from edgewise.vision.arrays import Array
from edgewise.vision.bits import bits_set
from edgewise.vision.compiled import kernel

_WORD_BITS = 64
#: A short vector gets more bits than it has dimensions, or its estimates would be mostly noise.
_FEWEST_BITS = 128
#: A query is rounded to eight levels. This step, in standard deviations, loses least of a normal variable.
_LEVELS, _STEP = 8, 0.586
_VECTORS_AT_ONCE = 2_048


class Probe(NamedTuple):
    """A query's vectors, as a scan reads them."""

    vectors: Array
    #: uint64, vectors x 3 x words: the three bits of each rotated dimension's level, lowest first.
    planes: Array
    steps: Array

    @classmethod
    def of(cls, vectors: Array) -> "Probe":
        rotated = vectors @ _rotation(vectors.shape[1])
        steps = np.maximum(_STEP * np.sqrt(np.square(rotated).mean(axis=1)), np.finfo(np.float32).tiny)
        levels = np.clip(rotated / steps[:, None] + _LEVELS / 2, 0, _LEVELS - 1).astype(np.uint8)
        return cls(vectors, _words(levels[:, None] & np.array([[1], [2], [4]], np.uint8)), steps)


class SignCodes(NamedTuple):
    centre: Array
    #: uint64, words x vectors, so that a scan takes several vectors in one instruction.
    signs: Array
    factors: Array

    @classmethod
    def of(cls, dense: Dense) -> "SignCodes":
        count, size = dense.integers.shape
        centre = dense.floats(slice(None, None, 1 + count // _VECTORS_AT_ONCE)).mean(axis=0)
        signs, factors = [], []
        for start in range(0, count, _VECTORS_AT_ONCE):
            rotated = (dense.floats(slice(start, start + _VECTORS_AT_ONCE)) - centre) @ _rotation(size)
            signs.append(_words(rotated > 0))
            lengths = np.maximum(np.abs(rotated).sum(axis=1), np.finfo(np.float32).tiny)
            factors.append(np.vecdot(rotated, rotated) / lengths)
        return cls(centre, np.concatenate(signs).T, np.concatenate(factors))

    def estimates(self, probe: Probe, starts: Array, allowed: Array) -> Array:
        """About what `Dense.scores` gives, for every row. -inf where it is not allowed."""
        offsets = probe.vectors @ self.centre
        return _estimates(self.signs, self.factors, starts, probe.planes, probe.steps, offsets, allowed)


@cache
def _rotation(size: int) -> Array:
    """size x bits, with orthonormal rows: a cosine transform with random signs. Stored codes depend on it."""
    bits = max(_FEWEST_BITS, size + -size % _WORD_BITS)
    random = np.random.RandomState(0)  # unlike numpy's newer generators, it never changes
    rows = random.permutation(bits)[:size, None]
    cosines = np.cos(np.pi / bits * (rows + 0.5) * (np.arange(bits) + 0.5))
    return np.asarray(np.sqrt(2 / bits) * random.choice([-1, 1], (size, 1)) * cosines, np.float32)


def _words(bits: Array) -> Array:
    return np.packbits(bits, axis=-1).view("<u8")


@kernel
def _estimates(
    signs: Array, factors: Array, starts: Array, planes: Array, steps: Array, offsets: Array, allowed: Array
) -> Array:
    estimates = np.zeros(len(allowed), np.float32)
    middle = (_LEVELS - 1) * _WORD_BITS * len(signs) // 2
    for asked in range(len(planes)):
        agreement = np.full(len(factors), middle, np.int32)
        for word in range(len(signs)):
            low, mid, high = planes[asked, 0, word], planes[asked, 1, word], planes[asked, 2, word]
            for vector in range(len(factors)):
                own = signs[word, vector]
                agreement[vector] -= bits_set(own ^ low) + 2 * bits_set(own ^ mid) + 4 * bits_set(own ^ high)
        for row in range(len(allowed)):
            best = np.float32(-np.inf)
            for vector in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                best = max(best, factors[vector] * np.float32(agreement[vector]))
            estimates[row] += offsets[asked] + steps[asked] * best if allowed[row] else -np.inf
    return estimates
