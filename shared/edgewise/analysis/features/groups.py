"""The grouping stage: which edge fragments belong together, and the sketch that their groups make."""

from itertools import pairwise

import cv2
import numpy as np

from edgewise.analysis.family import Family
from edgewise.analysis.feature import Analysis, feature
from edgewise.analysis.features import edges
from edgewise.analysis.features.edges import edge_fragments, edge_shape
from edgewise.imaging.palette import label_colours
from edgewise.vision.arrays import Array
from edgewise.vision.edges.fragments import Fragments
from edgewise.vision.grouping.groups import group_fragments
from edgewise.vision.shapes.sketches import filter_groups, make_sketch

#: At four bytes each, these are half of what a picture's shapes may take in the index.
_MAX_DASHES = 1400


@feature("edge_groups")
def edge_groups(analysis: Analysis) -> Array:
    """An int32 label for each of `edge_fragments`."""
    cues = analysis.recipe.parameters["groups.cues"]
    return group_fragments(analysis[edge_fragments], cues, analysis.recipe.model("ranker"))


@feature("sketch")
def sketch(analysis: Analysis) -> Array:
    """The generated sketch, as `make_sketch` packs it."""
    return make_sketch(_sketched(analysis), int(analysis[edge_shape].max()), _MAX_DASHES)


def _sketched(analysis: Analysis) -> Fragments:
    parameters = analysis.recipe.parameters
    limits = parameters["groups.fade_from"], parameters["groups.max_coarseness"]
    return filter_groups(analysis[edge_fragments], analysis[edge_groups], *limits)


def _draw_groups(analysis: Analysis) -> Array:
    faded = cv2.cvtColor(200 + cv2.cvtColor(analysis.rgb, cv2.COLOR_RGB2GRAY) // 5, cv2.COLOR_GRAY2RGB)
    return _draw_fragments(analysis, faded, analysis[edge_fragments], label_colours(analysis[edge_groups]))


def _draw_sketch(analysis: Analysis) -> Array:
    fragments = _sketched(analysis)
    greys = 255 - 255 * np.minimum(1.8 * fragments.strength, 1)
    return _draw_fragments(analysis, np.full_like(analysis.rgb, 255), fragments, np.outer(greys, [1, 1, 1]))


def _draw_fragments(analysis: Analysis, canvas: Array, fragments: Fragments, colours: Array) -> Array:
    scale = max(canvas.shape[:2]) / analysis[edge_shape].max()
    sixteenths = np.round(16 * ((fragments.points + 0.5) * scale - 0.5)).astype(np.int32)
    for (start, stop), colour in zip(pairwise(fragments.starts), colours.tolist(), strict=True):
        cv2.polylines(canvas, [sixteenths[start:stop]], False, colour, 2, cv2.LINE_AA, shift=4)
    return canvas


FAMILY = Family(
    "groups",
    version=1,
    needs=(edges.FAMILY,),
    parameters={"groups.cues": "both", "groups.fade_from": 0.05, "groups.max_coarseness": 0.2},
    models=("ranker",),
    carried={"grouping": (sketch,), "segmentation": (sketch,)},
    views={"groups": _draw_groups, "sketch": _draw_sketch},
)
