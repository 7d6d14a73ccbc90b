"""Shapes: the generated sketch, described in the whole frame and in the best object boxes."""

import numpy as np

from edgewise.analysis.family import Family, Space
from edgewise.analysis.feature import Analysis, feature
from edgewise.analysis.features import groups, proposals
from edgewise.analysis.features.groups import sketch
from edgewise.analysis.features.proposals import object_boxes
from edgewise.v1.image_pb2 import KIND_CROP, KIND_PICTURE
from edgewise.vision.arrays import Array
from edgewise.vision.shapes.hog import WHOLE_FRAME, describe_windows, mirrored
from edgewise.vision.shapes.matching import shape_codes
from edgewise.vision.shapes.sketches import SKETCH_SIDE, trace_drawing
from edgewise.vision.vectors import unit

_WINDOWS = 24
#: The vector store scans the start of the first few windows' codes.
_SCANNED_WINDOWS = 8
SCANNED_SIZE = 64


@feature("shape_windows")
def shape_windows(analysis: Analysis) -> Array:
    """uint8 rows of left, top, right and bottom in the sketch's coordinates. The first is the whole frame."""
    height, width = analysis.rgb.shape[:2]
    origins, sizes = np.hsplit(analysis[object_boxes][: _WINDOWS - 1], 2)
    # A box runs along its object's outline, which has to lie within the window.
    margins = 0.02 * sizes + max(width, height) / SKETCH_SIDE
    corners = np.vstack([[0, 0, width, height], np.hstack([origins - margins, origins + sizes + margins])])
    scaled = np.ceil(np.clip(corners, 0, [width, height] * 2) * SKETCH_SIDE / max(width, height))
    return np.asarray(scaled, np.uint8)


@feature("window_codes")
def window_codes(analysis: Analysis) -> Array:
    """int8: the code of each window, times 127."""
    codes = shape_codes(describe_windows(analysis[sketch], analysis[shape_windows]))
    return np.round(127 * codes).astype(np.int8)


@feature("shapes")
def shapes(analysis: Analysis) -> Array:
    return unit(analysis[window_codes][:_SCANNED_WINDOWS, :SCANNED_SIZE])


@feature("drawn_histograms")
def drawn_histograms(query: Analysis) -> Array:
    """The histograms of a drawing (dark on white), and of its mirror image."""
    drawn, flipped = (
        describe_windows(trace_drawing(rgb), WHOLE_FRAME) for rgb in (query.rgb, query.rgb[:, ::-1])
    )
    # Thinning and tracing favour one side, and the sum of both ways round does not.
    histograms = drawn + mirrored(flipped)
    return np.concatenate([histograms, mirrored(histograms)])


SHAPES = Space(shapes, "multi", SCANNED_SIZE)

FAMILY = Family(
    "shapes",
    version=1,
    kinds=(KIND_PICTURE, KIND_CROP),
    needs=(groups.FAMILY, proposals.FAMILY),
    spaces=(SHAPES,),
    record=(sketch, shape_windows, window_codes),
)
