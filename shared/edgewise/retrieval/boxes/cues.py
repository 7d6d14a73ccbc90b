"""The boxes of a picture that may hold what a query shows, and what speaks for each."""

from typing import NamedTuple

import cv2
import numpy as np

from edgewise.analysis.feature import Analysis, Record, feature
from edgewise.analysis.features.groups import sketch
from edgewise.analysis.features.network import box_codes
from edgewise.analysis.features.shapes import shape_windows
from edgewise.vision.arrays import Array
from edgewise.vision.boxes import overlaps, shared_areas
from edgewise.vision.shapes.hog import line_bounds
from edgewise.vision.shapes.scanning import ScanTemplate, scan, scan_template
from edgewise.vision.shapes.sketches import trace_drawing
from edgewise.vision.vectors import unit

#: Of the windows of a scan, this many of the best are looked at, and this many that differ become candidates.
_SCANNED, _SCAN_CANDIDATES = 300, 8
_SAME_WINDOW = 0.55  # IoU
#: A fit beyond this is seldom chance: there the shape decides, and below it the kind of thing.
_CHANCE_FIT = 0.5
#: A window or a stored box that falls short of the best by this much counts for a third as much.
_FIT_SOFTNESS, _COSINE_SOFTNESS = 0.015, 0.04


class Candidates(NamedTuple):
    #: N x 4, as fractions of the picture's sides.
    boxes: Array
    #: N values of each cue, by its name.
    cues: dict[str, Array]


@feature("scan_template")
def drawing_template(query: Analysis) -> ScanTemplate:
    return scan_template(trace_drawing(query.rgb))


def proposed(record: Record) -> Candidates:
    """The whole picture and its object proposals, with the cues that need no query."""
    return _among_proposals(record, np.zeros((0, 4)))


def by_shape(query: Analysis, record: Record, rgb: Array) -> Candidates:
    """The proposals and the peaks of a scan of the picture, with how well the drawing fits each."""
    windows, fits = scan(record[sketch], rgb, query[drawing_template], _SCANNED)
    likely = np.exp((fits - fits[0]) / _FIT_SOFTNESS)
    peaks = cv2.dnn.NMSBoxes(windows.tolist(), list(range(len(fits), 0, -1)), 0, _SAME_WINDOW)
    votes = (overlaps(windows[peaks[:_SCAN_CANDIDATES]], windows) > _SAME_WINDOW) * likely
    boxes, cues = _among_proposals(record, votes @ windows / votes.sum(axis=1, keepdims=True))

    near = overlaps(boxes, windows)
    # A box that no good window lies on fits a little worse than the last of them.
    fit = (fits * near**0.25 * (near > 0.5)).max(axis=1, initial=0.8 * fits[-1])
    share, clarity = near @ likely / likely.sum(), np.full(len(boxes), fits[0] - _CHANCE_FIT)
    more = {"fit lead": fit - fit.max(), "share": share, "clarity": clarity, "clear share": clarity * share}
    return Candidates(boxes, cues | more)


def with_network(candidates: Candidates, embedding: Array, record: Record) -> Candidates:
    """Add what the network saw in the stored boxes.

    Its best box alone is often a telling part, such as a wheel, so a box also gains by holding that one.
    """
    packed, codes = record[box_codes]
    stored, cosines = np.maximum(packed, (0, 0, 1, 1)) / 255, unit(codes) @ embedding
    nearness = overlaps(candidates.boxes, stored) ** 4 + 1e-9
    seen = nearness @ cosines / nearness.sum(axis=1)
    telling = np.exp((cosines - cosines.max()) / _COSINE_SOFTNESS)
    held = shared_areas(candidates.boxes, stored) / stored[:, 2:].prod(axis=1)
    more = {"network lead": seen - cosines.max(), "holds the best": held @ telling / telling.sum()}
    return Candidates(candidates.boxes, candidates.cues | more)


def _among_proposals(record: Record, others: Array) -> Candidates:
    """The bounds of the lines in each stored window, and then `others`."""
    windows = record[shape_windows]
    bounds = np.array([line_bounds(record[sketch], window) for window in windows])
    boxes = np.vstack([np.maximum(bounds, (0, 0, 1, 1)) / np.tile(windows[0, 2:], 2), others])
    # Proposals come best first, and a real thing draws several.
    support = overlaps(boxes, boxes[1 : len(windows)]) ** 2 @ (1 / np.arange(3, len(windows) + 2))
    return Candidates(boxes, {"size": np.log(boxes[:, 2:].prod(axis=1) + 0.01), "proposed": support})
