"""Where in a stored picture an embedding is matched best."""

from typing import NamedTuple

import numpy as np

from edgewise.analysis.feature import Record
from edgewise.analysis.features.network import box_codes, scene
from edgewise.vision.arrays import Array
from edgewise.vision.thumbnails.templates import Box
from edgewise.vision.vectors import cosines


class Sighting(NamedTuple):
    #: The cosine with the whole picture.
    whole: float
    #: The best cosine, with the whole picture or any of its boxes.
    best: float
    box: Box


def find_box(embedding: Array, record: Record) -> Sighting:
    boxes, codes = record[box_codes]
    closeness = cosines(codes, embedding)
    whole = float(record[scene].whole.astype(np.float32) @ embedding)
    best = closeness.argmax()
    x, y, width, height = (side / 255 for side in boxes[best].tolist())
    return Sighting(whole, max(whole, float(closeness[best])), (x, y, min(width, 1 - x), min(height, 1 - y)))
