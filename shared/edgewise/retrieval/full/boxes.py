"""Where in a picture the words fit."""

import numpy as np

from edgewise.retrieval.method import WHOLE_PICTURE
from edgewise.vision.arrays import Array
from edgewise.vision.thumbnails.templates import Box

#: Where even the best box fits this much worse than the whole picture, the words are about all of it.
_LEAST_GAIN = -0.01
#: A box that fits this much worse than another has 1/e of its say.
_SOFTNESS = 0.01


def likely_box(boxes: Array, gains: Array) -> Box | None:
    """The mean of the `boxes` (in 255ths) that fit best. The very best is often just a part, as a head."""
    if not len(gains) or gains.max() < _LEAST_GAIN:
        return None
    weights = np.exp((gains - gains.max()) / _SOFTNESS)
    x, y, width, height = (weights @ boxes / (255 * weights.sum())).tolist()
    return (x, y, min(width, 1 - x), min(height, 1 - y)) if width * height < WHOLE_PICTURE else None
