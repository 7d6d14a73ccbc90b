"""Sketches: made from a photo's edge groups (Qi et al. 2015, section 5), or traced from a drawing."""

import cv2
import numpy as np

from edgewise.vision.arrays import Array
from edgewise.vision.edges.fragments import Fragments, trace_fragments

#: A sketch's coordinates run from 0 to this along the picture's longer side, so that each fits a byte.
SKETCH_SIDE = 255
#: The steps of direction in half a turn.
ANGLES = 64

_TANGENT_REACH = 3
#: Ink wider than this share of the drawing is a filled shape, which counts by its outline.
_WIDEST_PEN = 0.1


def filter_groups(fragments: Fragments, groups: Array, fade_from: float, max_coarseness: float) -> Fragments:
    """The fragments that a person might draw, given their labels from `group_fragments`.

    A group's coarseness is its turning points per pixel; fragments end at those, so each stands for one.
    Past `fade_from` a group's strength falls in proportion, and past `max_coarseness` it is dropped.
    """
    coarseness = np.bincount(groups)[groups] / np.bincount(groups, fragments.lengths)[groups]
    faded = fragments.strength * np.minimum(fade_from / coarseness, 1, dtype=np.float32)
    return fragments._replace(strength=faded).select(coarseness <= max_coarseness)


def make_sketch(fragments: Fragments, side: int, max_dashes: int) -> Array:
    """The fragments as short dashes. uint8, N x 4: x, y, direction (in `ANGLES`) and weight.

    Args:
        side: the longer side of the edge map that the fragments lie in.
        max_dashes: longer lines are sampled more sparsely, to stay within this.
    """
    count = len(fragments.points)
    at = np.linspace(0, count - 1, min(count, max_dashes)).astype(np.intp)
    owner = np.repeat(np.arange(len(fragments.strength)), fragments.lengths)[at]
    before = np.maximum(at - _TANGENT_REACH, fragments.starts[owner])
    after = np.minimum(at + _TANGENT_REACH, fragments.starts[owner + 1] - 1)
    dx, dy = (fragments.points[after] - fragments.points[before]).T
    # A diagonal step between pixels stands for more line than a straight one.
    step = np.hypot(dx, dy) / np.maximum(np.maximum(abs(dx), abs(dy)), 1)
    dashes = np.column_stack(
        [
            (fragments.points[at] + 0.5) * (SKETCH_SIDE / side),
            np.round(np.arctan2(dy, dx) * (ANGLES / np.pi)) % ANGLES,
            180 * step * fragments.strength[owner] ** 0.7,
        ]
    )
    return np.round(dashes).astype(np.uint8)


def trace_drawing(rgb: Array) -> Array:
    """The sketch of dark ink on white: its centre lines at full size, whatever the pen's width."""
    darkness = 255 - cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    x, y, width, height = cv2.boundingRect((darkness > darkness.max() // 3).view(np.uint8))
    ink = np.zeros((1, 1), np.uint8)
    if width:
        scale = (SKETCH_SIDE - 4) / max(width, height)
        size = max(1, round(width * scale)), max(1, round(height * scale))
        method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
        darkness = cv2.resize(darkness[y : y + height, x : x + width], size, interpolation=method)
        ink = 255 * (darkness > darkness.max() // 4).view(np.uint8)
    ink = np.pad(ink, 2)

    pen = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (int(_WIDEST_PEN * SKETCH_SIDE) | 1,) * 2)
    filled = cv2.morphologyEx(ink, cv2.MORPH_OPEN, pen, borderValue=0)
    if np.count_nonzero(filled) > np.count_nonzero(ink) / 3:
        ink[cv2.erode(ink, np.ones((5, 5), np.uint8)) > 0] = 0
    lines = cv2.ximgproc.thinning(ink, thinningType=cv2.ximgproc.THINNING_GUOHALL)
    fragments = trace_fragments(lines / np.float32(255), min_length=3, max_fragments=2000)
    return make_sketch(fragments, SKETCH_SIDE, max_dashes=8000)
