"""The grouping stage: which edge fragments belong together, and the sketch that their groups make."""

from itertools import pairwise

import cv2
import numpy as np

from edgewise.imaging.palette import label_colours
from edgewise.pipeline.family import Family
from edgewise.pipeline.features.edges import edge_fragments, edge_shape
from edgewise.pipeline.frame import Frame, feature
from edgewise.vision.arrays import Array
from edgewise.vision.fragments import Fragments
from edgewise.vision.grouping import group_fragments
from edgewise.vision.sketches import filter_groups, make_sketch

#: At four bytes each, these are half of what a picture's shapes may take in the index.
_MAX_DASHES = 1400


@feature("edge_groups")
def edge_groups(frame: Frame) -> Array:
    """An int32 label for each of `edge_fragments`."""
    cues = frame.recipe.parameters["groups.cues"]
    return group_fragments(frame[edge_fragments], cues, frame.recipe.model("ranker"))


@feature("sketch")
def sketch(frame: Frame) -> Array:
    """The generated sketch, as `make_sketch` packs it."""
    return make_sketch(_sketched(frame), int(frame[edge_shape].max()), _MAX_DASHES)


def _sketched(frame: Frame) -> Fragments:
    parameters = frame.recipe.parameters
    limits = parameters["groups.fade_from"], parameters["groups.max_coarseness"]
    return filter_groups(frame[edge_fragments], frame[edge_groups], *limits)


def _draw_groups(frame: Frame) -> Array:
    faded = cv2.cvtColor(200 + cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2GRAY) // 5, cv2.COLOR_GRAY2RGB)
    return _draw_fragments(frame, faded, frame[edge_fragments], label_colours(frame[edge_groups]))


def _draw_sketch(frame: Frame) -> Array:
    fragments = _sketched(frame)
    greys = 255 - 255 * np.minimum(1.8 * fragments.strength, 1)
    return _draw_fragments(frame, np.full_like(frame.rgb, 255), fragments, np.outer(greys, [1, 1, 1]))


def _draw_fragments(frame: Frame, canvas: Array, fragments: Fragments, colours: Array) -> Array:
    scale = max(canvas.shape[:2]) / frame[edge_shape].max()
    sixteenths = np.round(16 * ((fragments.points + 0.5) * scale - 0.5)).astype(np.int32)
    for (start, stop), colour in zip(pairwise(fragments.starts), colours.tolist(), strict=True):
        cv2.polylines(canvas, [sixteenths[start:stop]], False, colour, 2, cv2.LINE_AA, shift=4)
    return canvas


FAMILY = Family(
    parameters={"groups.cues": "both", "groups.fade_from": 0.05, "groups.max_coarseness": 0.2},
    models=("ranker",),
    carried={"grouping": (sketch,), "segmentation": (sketch,)},
    views={"groups": _draw_groups, "sketch": _draw_sketch},
)
