"""What descriptors of every kind share."""

import numpy as np

from edgewise.vision.arrays import Array
from edgewise.vision.compiled import kernel


def unit(vectors: Array) -> Array:
    """float32 vectors of length 1 along the last axis. A vector of zeros stays as it is."""
    vectors = np.asarray(vectors, np.float32)
    scaled: Array = vectors / np.maximum(np.sqrt(np.vecdot(vectors, vectors))[..., None], 1e-12)
    return scaled


@kernel
def cosines(codes: Array, direction: Array) -> Array:
    """The cosine of each row of `codes` with a unit vector."""
    found = np.empty(len(codes), np.float32)
    for row in range(len(codes)):
        product = power = np.float32(0)
        for axis in range(len(direction)):
            value = np.float32(codes[row, axis])
            product, power = product + value * direction[axis], power + value * value
        found[row] = product / max(np.sqrt(power), 1e-12)
    return found
