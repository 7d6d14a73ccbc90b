"""Finding the moment of a still camera's footage that a screenshot shows."""

import cv2
import numpy as np

from edgewise.analysis.feature import Analysis
from edgewise.analysis.features.looks import GLIMPSES, direction_of, glimpse, glimpse_of
from edgewise.retrieval.method import Gallery, Match
from edgewise.v1.image_pb2 import KIND_MOMENT, KIND_TRACK
from edgewise.vision.arrays import Array
from edgewise.vision.vectors import unit

_CANDIDATES = 100
#: Correlations of glimpses, and the scores that they give. Other moments of one scene have 0.9 to 0.99.
_CORRELATIONS, _SCORES = (0.8, 0.95, 0.99, 1.0), (0.0, 0.7, 0.85, 1.0)
_BAR_LEVEL = 24  # a player's bars are darker than this


def by_glimpse(small: Array, gallery: Gallery, limit: int) -> list[Match]:
    """The frames that show the same scene as the glimpse `small`, scored by how nearly the same moment."""
    frames = gallery.of_kinds(KIND_MOMENT, KIND_TRACK)
    nearest = frames.nearest(GLIMPSES, direction_of(small), max(limit, _CANDIDATES))
    scores = {id: closeness(small, record[glimpse]) for id, record in frames.records(list(nearest)).items()}
    return [Match(id, score, None, {"moment": score}) for id, score in scores.items() if score]


def closeness(first: Array, second: Array) -> float:
    one, other = (unit(each.ravel() - each.mean()) for each in (first, second))
    return float(np.interp(one @ other, _CORRELATIONS, _SCORES))


def glimpses_of(query: Analysis) -> list[Array]:
    """The screenshot as it is and, if it has black bars, without them."""
    x, y, width, height = cv2.boundingRect((query.rgb.max(axis=2) > _BAR_LEVEL).view(np.uint8))
    inner = query.rgb[y : y + height, x : x + width]
    return [query[glimpse], *([glimpse_of(inner)] if 0 < inner.size < query.rgb.size else [])]
