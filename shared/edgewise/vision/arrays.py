"""Array types, and what every algorithm does with its input."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from edgewise.errors import InvalidInputError

# Kernels mix dtypes freely and OpenCV's stubs erase them, so docstrings state dtype and shape.
Array: TypeAlias = NDArray[Any]


def checked_rgb(rgb: Array) -> Array:
    """Return `rgb` as the contiguous, writable array that kernels are compiled for, or say what is wrong."""
    rgb = np.asarray(rgb)
    if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3 or rgb.size == 0:
        raise InvalidInputError(f"expected uint8 pixels, height x width x 3, but got {rgb.dtype} {rgb.shape}")
    return np.require(rgb, requirements=["C", "W"])


def end_to_end(arrays: Sequence[Array]) -> tuple[Array, Array]:
    """All of `arrays` in one, for a kernel, and where each starts. The last start is the end of them all."""
    return np.concatenate(arrays), np.cumsum([0, *map(len, arrays)])
