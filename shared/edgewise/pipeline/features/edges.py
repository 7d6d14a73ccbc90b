"""The edge stage: a thin edge map of a shrunk working image, and its fragments."""

import cv2
import numpy as np

from edgewise.imaging.working import shrink
from edgewise.pipeline.family import Family
from edgewise.pipeline.frame import Frame, feature
from edgewise.vision.arrays import Array
from edgewise.vision.edges import detect_edges
from edgewise.vision.fragments import Fragments, trace_fragments


@feature("edge_map")
def edge_map(frame: Frame) -> Array:
    """uint8 in 0..255. Its longer side is at most the recipe's `edges.side`."""
    rgb = shrink(frame.rgb, frame.recipe.parameters["edges.side"])
    return cv2.convertScaleAbs(detect_edges(rgb, frame.recipe.model("edges")), alpha=255)


@feature("edge_shape")
def edge_shape(frame: Frame) -> Array:
    """int32: the height and width of the edge map."""
    return np.array(frame[edge_map].shape, np.int32)


@feature("working_shape")
def working_shape(frame: Frame) -> Array:
    """int32: the height and width of the working image, which spares the next stage decoding it."""
    return np.array(frame.rgb.shape[:2], np.int32)


@feature("edge_fragments")
def edge_fragments(frame: Frame) -> Fragments:
    """In the edge map's pixels."""
    return trace_fragments(frame[edge_map] / np.float32(255), frame.recipe.parameters["edges.threshold"])


def _draw_edges(frame: Frame) -> Array:
    edges = cv2.resize(frame[edge_map], frame.rgb.shape[1::-1], interpolation=cv2.INTER_LINEAR)
    return cv2.cvtColor(255 - cv2.convertScaleAbs(edges, alpha=1.5), cv2.COLOR_GRAY2RGB)


FAMILY = Family(
    parameters={"edges.side": 384, "edges.threshold": 0.1},
    models=("edges",),
    carried={"edge": (edge_shape, edge_fragments, working_shape)},
    views={"edges": _draw_edges},
)
