"""The edge stage: a thin edge map of a shrunk working image, and its fragments."""

import cv2
import numpy as np

from edgewise.analysis.family import Family
from edgewise.analysis.feature import Analysis, feature
from edgewise.imaging.working import shrink
from edgewise.vision.arrays import Array
from edgewise.vision.edges.forest import detect_edges
from edgewise.vision.edges.fragments import Fragments, trace_fragments


@feature("edge_map")
def edge_map(analysis: Analysis) -> Array:
    """uint8 in 0..255. Its longer side is at most the recipe's `edges.side`."""
    rgb = shrink(analysis.rgb, analysis.recipe.parameters["edges.side"])
    return cv2.convertScaleAbs(detect_edges(rgb, analysis.recipe.model("edges")), alpha=255)


@feature("edge_shape")
def edge_shape(analysis: Analysis) -> Array:
    """int32: the height and width of the edge map."""
    return np.array(analysis[edge_map].shape, np.int32)


@feature("working_shape")
def working_shape(analysis: Analysis) -> Array:
    """int32: the height and width of the working image, which spares the next stage decoding it."""
    return np.array(analysis.rgb.shape[:2], np.int32)


@feature("edge_fragments")
def edge_fragments(analysis: Analysis) -> Fragments:
    """In the edge map's pixels."""
    return trace_fragments(
        analysis[edge_map] / np.float32(255), analysis.recipe.parameters["edges.threshold"]
    )


def _draw_edges(analysis: Analysis) -> Array:
    edges = cv2.resize(analysis[edge_map], analysis.rgb.shape[1::-1], interpolation=cv2.INTER_LINEAR)
    return cv2.cvtColor(255 - cv2.convertScaleAbs(edges, alpha=1.5), cv2.COLOR_GRAY2RGB)


FAMILY = Family(
    "edges",
    version=1,
    parameters={"edges.side": 384, "edges.threshold": 0.1},
    models=("edges",),
    carried={"edge": (edge_shape, edge_fragments, working_shape)},
    views={"edges": _draw_edges},
)
