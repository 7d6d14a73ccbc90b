"""Keypoints of either kind, spread over the picture so that its plain parts get their share."""

import math
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from edgewise.errors import InvalidInputError, RecipeError
from edgewise.vision.arrays import Array, checked_rgb
from edgewise.vision.keypoints.sift import Sift

# Small pictures are enlarged, which brings out the finer points that they would otherwise lack.
_ENOUGH_PIXELS = 150_000
_MAX_ZOOM = 2
_GRID = 8
_CROWDING = 0.5
_SCALE_PREFERENCE = 0.5


class Keypoints(NamedTuple):
    #: float32, N x 4: x, y, scale (a Gaussian's sigma in pixels) and angle (radians, clockwise).
    places: Array
    #: float32 rows of unit length: 128 values for SIFT and 64 for SURF.
    descriptors: Array


class Detector(Protocol):
    """The candidate keypoints of a uint8 grey picture."""

    #: N x 3: x, y and scale.
    points: Array
    strengths: Array

    def __init__(self, grey: Array) -> None: ...

    def describe(self, chosen: Array, every_angle: bool) -> tuple[Array, Array, Array]:
        """Which rows of `points` were described, of those `chosen`; their angles; their descriptors."""


def detector_of(kind: str) -> type[Detector]:
    if kind == "sift":
        return Sift
    if kind != "surf":
        raise InvalidInputError(f"no keypoints are called {kind!r}: choose sift or surf")
    try:
        from edgewise.vision.keypoints.surf import Surf
    except ImportError as error:
        raise RecipeError("SURF keypoints need mahotas: install edgewise[surf]") from error
    return Surf


def find_keypoints(rgb: Array, limit: int = 400, kind: str = "sift", every_angle: bool = False) -> Keypoints:
    """Find and describe the best `limit` keypoints of `rgb`, best first.

    With `every_angle`, a point with two strong directions appears once for each, beyond the limit.
    """
    grey = cv2.cvtColor(checked_rgb(rgb), cv2.COLOR_RGB2GRAY)
    zoom = min(max(math.sqrt(_ENOUGH_PIXELS / grey.size), 1), _MAX_ZOOM)
    if zoom > 1:
        grey = cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    detector = detector_of(kind)(grey)
    merit = _merit(detector.points, detector.strengths, max(grey.shape))
    chosen = np.sort(np.argsort(-merit, kind="stable")[:limit])
    rows, angles, descriptors = detector.describe(chosen, every_angle)
    places = np.column_stack([detector.points[rows], angles])
    places[:, :2] = (places[:, :2] + 0.5) / zoom
    places[:, 2] /= zoom
    order = np.argsort(-merit[rows], kind="stable")
    return Keypoints(places[order], descriptors[order])


def _merit(points: Array, strengths: Array, side: int) -> Array:
    """Strength, raised for large points, which survive shrinking, and lowered by better ones close by."""
    strengths = strengths * points[:, 2] ** _SCALE_PREFERENCE
    return np.asarray(strengths / (1 + ranks_in_cells(points, strengths, side / _GRID)) ** _CROWDING)


def ranks_in_cells(points: Array, strengths: Array, cell_side: float) -> Array:
    """For each point, how many stronger ones share its cell of a grid."""
    column, row = (points[:, :2] * (1 / cell_side)).astype(np.intp).T
    cell = row << 16 | column
    order = np.lexsort((-strengths, cell))
    rank = np.empty(len(points))
    rank[order] = np.arange(len(points)) - np.searchsorted(cell[order], cell[order])
    return rank
