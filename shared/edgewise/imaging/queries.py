"""From a query as the user gave it to the pixels that are analysed."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from edgewise.errors import InvalidInputError
from edgewise.imaging.decode import decode, from_array
from edgewise.imaging.opening import read_file
from edgewise.imaging.working import WORKING_SIDE, shrink
from edgewise.vision.arrays import Array


def query_pixels(
    picture: bytes | Path | Array | Sequence[Any], as_sketch: bool = False, box: Sequence[float] | None = None
) -> Array:
    """RGB of at most the working size, from a file, its bytes, an array or a list of strokes."""
    if isinstance(picture, bytes | Path | np.ndarray) and (box is not None or not as_sketch):
        if isinstance(picture, np.ndarray):
            picture = from_array(picture, keep_alpha=as_sketch, box=box).pixels
        else:
            picture = decode(picture, keep_alpha=as_sketch, box=box).pixels
        if not as_sketch:
            return picture
    elif box is not None or not as_sketch:
        raise InvalidInputError("strokes can only be searched as a sketch, and without a box")

    from edgewise.imaging.drawings import read_drawing  # only sketches pay for loading it

    return shrink(read_drawing(read_file(picture) if isinstance(picture, Path) else picture), WORKING_SIDE)


def preview_pixels(data: bytes) -> tuple[Array, int, int]:
    """RGB to show for a query's file, and the width and height that a box on it refers to."""
    from edgewise.imaging.svg import is_svg

    if is_svg(data):
        ink = query_pixels(data, as_sketch=True)
        return ink, ink.shape[1], ink.shape[0]
    decoded = decode(data)
    return decoded.pixels, decoded.width, decoded.height
