"""Finding a tracked thing again, by its look."""

import cv2
import numpy as np

from edgewise.analysis.feature import Analysis
from edgewise.analysis.features.looks import LOOKS, look, query_looks, view_size
from edgewise.retrieval.method import Gallery, Match
from edgewise.v1.image_pb2 import KIND_CROP, KIND_VIEW
from edgewise.vision.arrays import Array
from edgewise.vision.thumbnails.templates import Box
from edgewise.vision.tracking.figures import figure_of, locate, resampled
from edgewise.vision.tracking.signatures import digest, signature
from edgewise.vision.tracking.views import MOST_VIEWS
from edgewise.vision.vectors import unit

_CANDIDATES = 200
#: From this likeness up, two signatures are taken to be of one thing.
_SURE = 0.83
#: Likenesses of signatures, and the scores that they give. docs/methods/tracks.md has the calibration.
_LIKENESSES, _SCORES = (0.2, 0.65, _SURE, 0.9, 1.0), (0.0, 0.4, 0.6, 0.8, 1.0)
#: What the likeness gives up if the thing is taken to fill the query, since most boxes are drawn loosely.
_FILLING = np.array([0, 0.03] * 2)
# A small view is blurred, and so a little like everything: it loses _BLUR over its size in pixels.
_BLUR, _SMALLEST, _CUT_OFF = 6.5, 8.0, 0.05
# Look-alikes come close to the thing itself, so a view behind the best loses this many times the gap besides.
# That is capped, so that a close likeness is sure however many better ones there are.
_RIVALRY, _MOST_RIVALRY = 5.0, 0.06
#: A lead above the first adds to the likeness, as far as the second, and one below it takes from it.
_USUAL_LEAD, _CLEAR_LEAD = 0.035, 0.08
#: From the first likeness to the second, the thing goes from not being in a matched box to being there.
_ABSENT, _PRESENT = 0.7, 0.85
_SAME_PATTERN = 0.75


def by_look(query: Analysis, gallery: Gallery, limit: int) -> list[Match]:
    """A match for each of the closest views, of which a track has several."""
    views, looks = gallery.of_kinds(KIND_CROP, KIND_VIEW), query[query_looks]
    nearest = views.nearest(LOOKS, digest(looks.sum(axis=0)), max(MOST_VIEWS * limit, _CANDIDATES))
    if not (records := views.records(list(nearest))):
        return []
    stored = unit(np.array([record[look] for record in records.values()]))
    likenesses = (stored @ looks.T - _FILLING).max(axis=1)
    if not gallery.pairwise:
        likenesses = _among_rivals(
            likenesses, stored, np.array([record[view_size] for record in records.values()])
        )
    scores = np.interp(likenesses, _LIKENESSES, _SCORES).tolist()
    return [Match(id, score, None, {"look": score}) for id, score in zip(records, scores, strict=True)]


def _among_rivals(likenesses: Array, looks: Array, sizes: Array) -> Array:
    """The most telling view gains by its lead over other things. The rest lose more than they fall short."""
    merits = likenesses - _BLUR / (sizes[:, 0] + _SMALLEST) - _CUT_OFF * sizes[:, 1]
    best, gaps = merits.argmax(), merits.max() - merits
    others = gaps[looks @ looks[best] < _SURE]
    lead = min(others.min(), _CLEAR_LEAD) if len(others) else _USUAL_LEAD
    return np.asarray(
        likenesses[best] + lead - _USUAL_LEAD - gaps - np.minimum(_RIVALRY * gaps, _MOST_RIVALRY)
    )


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
