"""Finding a tracked thing again, by its look."""

import cv2
import numpy as np

from edgewise.analysis.feature import Analysis
from edgewise.analysis.features.looks import LOOKS, look, query_looks
from edgewise.retrieval.method import Gallery, Match
from edgewise.v1.image_pb2 import KIND_CROP, KIND_VIEW
from edgewise.vision.arrays import Array
from edgewise.vision.thumbnails.templates import Box
from edgewise.vision.tracking.figures import figure_of, locate, resampled
from edgewise.vision.tracking.signatures import digest, signature
from edgewise.vision.tracking.views import MOST_VIEWS
from edgewise.vision.vectors import unit

_CANDIDATES = 200
#: Likenesses of signatures, and the scores that they give. docs/methods/tracks.md has the calibration.
_LIKENESSES, _SCORES = (0.3, 0.7, 0.84, 0.9, 1.0), (0.0, 0.4, 0.6, 0.8, 1.0)
#: What the likeness gives up if the thing is taken to fill the query, since most boxes are drawn loosely.
_FILLING = np.array([0, 0.03])
#: From the first likeness to the second, the thing goes from not being in a matched box to being there.
_ABSENT, _PRESENT = 0.7, 0.85
_SAME_PATTERN = 0.75


def by_look(query: Analysis, gallery: Gallery, limit: int) -> list[Match]:
    """A match for each of the closest views, of which a track has several."""
    views, looks = gallery.of_kinds(KIND_CROP, KIND_VIEW), query[query_looks]
    nearest = views.nearest(LOOKS, digest(looks.sum(axis=0)), max(MOST_VIEWS * limit, _CANDIDATES))
    matches = []
    for id, record in views.records(list(nearest)).items():
        score = float(np.interp((looks @ unit(record[look]) - _FILLING).max(), _LIKENESSES, _SCORES))
        matches.append(Match(id, score, None, {"look": score}))
    return matches


def presence(query: Analysis, frame: Array, box: Box) -> float:
    """From 0 to 1: whether the query's thing is in that box of a frame, and not only the wall behind it.

    The pixels that are the thing's in the query must have its colours or, in other light, its pattern.
    """
    height, width = query.rgb.shape[:2]
    corners = np.array([*box[:2], box[0] + box[2], box[1] + box[3]]) * ([frame.shape[1], len(frame)] * 2)
    place = locate(query.rgb)
    asked, found = (figure_of(rgb, *place) for rgb in (query.rgb, resampled(frame, corners, height, width)))
    weights = asked[..., 3].ravel() + 1e-3
    greys = [cv2.blur(each[..., :3].mean(axis=2), (3, 3)).ravel() for each in (asked, found)]
    spreads = np.cov(greys, aweights=weights)
    if spreads[0, 1] > _SAME_PATTERN * np.sqrt(spreads[0, 0] * spreads[1, 1]):
        return 1.0
    return float(np.interp(signature(asked) @ signature(found), (_ABSENT, _PRESENT), (0, 1)))
