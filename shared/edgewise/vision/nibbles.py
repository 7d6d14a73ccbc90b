"""Vectors in four bits a value."""

from typing import NamedTuple

import numpy as np

from edgewise.vision.arrays import Array

_MIDDLE = 7.5


class Nibbles(NamedTuple):
    #: uint8, a row for each vector: its first half in the high bits, and its second in the low ones.
    codes: Array
    #: float16: what one step is worth in each column.
    steps: Array

    def dot(self, vector: Array) -> Array:
        """Each row's product with `vector`."""
        levels = np.hstack([self.codes >> 4, self.codes & 15]).astype(np.float32)
        products: Array = (levels - _MIDDLE) @ (vector * self.steps)
        return products


def to_nibbles(vectors: Array) -> Nibbles:
    """Rows are of even length. Each value is off by at most a fifteenth of its column's largest."""
    steps = np.maximum(np.abs(vectors).max(axis=0, initial=0) / _MIDDLE, 1e-4).astype(np.float16)
    high, low = np.hsplit(np.clip(np.rint(vectors / steps + _MIDDLE), 0, 15).astype(np.uint8), 2)
    return Nibbles(high << 4 | low, steps)
