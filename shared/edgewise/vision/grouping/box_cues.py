"""What the edges in and around a box say about it (Qi et al. 2015, section 4.2).

Boxes are as in `box_search`. A fragment's mass is its strength summed over its points.
"""

from typing import NamedTuple

import cv2
import numpy as np

from edgewise.vision.arrays import Array
from edgewise.vision.compiled import kernel
from edgewise.vision.edges.fragments import Fragments

#: Closure is measured on a grid of this many rows and columns over the image.
GRID = 96
#: Mass grows with a box's area, so EdgeBoxes divides it by more than the perimeter.
_PERIMETER_POWER = 1.55

# Rectangles in units of the box: left, top, right, bottom.
_RIM = 1 / 7
_ZONES = np.array(
    [
        [0, 0, 1, 1],
        [0.25, 0.25, 0.75, 0.75],
        *([0, edge, 1, edge + _RIM] for edge in (-_RIM, 0, 1 - _RIM, 1)),
        *([edge, 0, edge + _RIM, 1] for edge in (-_RIM, 0, 1 - _RIM, 1)),
    ]
)
#: Pieces are tested in whole runs of this many, which leaves the vectorized loop no remainder.
_RUN = 64


class _Pieces(NamedTuple):
    """Fragments or groups from the top of the image down, padded to whole runs."""

    #: int16, 4 x P: their bounding boxes.
    sides: Array
    mass: Array
    #: For each row of the image, how many begin above it.
    above: Array


def _arrange(near: Array, far: Array, mass: Array, height: int) -> _Pieces:
    order = np.argsort(near[:, 1], kind="stable")
    sides, padded = np.zeros((4, len(mass) + _RUN), np.int16), np.zeros(len(mass) + _RUN, np.float32)
    sides[:, :-_RUN], padded[:-_RUN] = np.hstack([near, far])[order].T, mass[order]
    return _Pieces(sides, padded, np.searchsorted(near[order, 1], np.arange(height + 1)))


class EdgeLayout:
    """The fragments and groups of one image, arranged to score many boxes."""

    def __init__(self, fragments: Fragments, groups: Array, height: int, width: int) -> None:
        self.height, self.width = height, width
        first, points = fragments.starts[:-1], fragments.points
        near, far = np.minimum.reduceat(points, first), np.maximum.reduceat(points, first) + 1
        mass = (fragments.strength * fragments.lengths).astype(np.float32)
        self._fragments = _arrange(near, far, mass, height)

        _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        order, first = np.argsort(groups, kind="stable"), sizes.cumsum() - sizes
        near, far = np.minimum.reduceat(near[order], first), np.maximum.reduceat(far[order], first)
        self._groups = _arrange(near, far, np.add.reduceat(mass[order], first), height)
        self._group_boxes = np.hstack([near, far])
        self._reaches = _group_reaches(
            points, np.repeat(groups, fragments.lengths), len(sizes), height, width
        )
        self._integral = cv2.integral(_oriented_mass(*fragments, height, width), sdepth=cv2.CV_32F)
        self._plain_integral = self._integral[..., 0] + self._integral[..., 1]
        self._perimeter_weights = np.arange(1, height + width + 1, dtype=np.float32) ** -_PERIMETER_POWER

    def enclosure(self, boxes: Array) -> Array:
        """EdgeBoxes' score: the mass of fragments wholly inside, less that in the middle, by perimeter."""
        enclosed = _enclosed_mass(*self._fragments, boxes)
        return _enclosure(enclosed, self._plain_integral, self._perimeter_weights, boxes)

    def closure(self, boxes: Array) -> tuple[Array, Array]:
        """Algorithm 1's hull, in pixels, of the groups wholly inside each box, and how many they are."""
        cells, count = _hull_cells(self._group_boxes, self._reaches, boxes)
        return cells * np.float32(self.height * self.width / GRID**2), count

    def cues(self, boxes: Array) -> Array:
        """float32, N x 32: the logarithms of all that the learned score weighs. None depends on scale."""
        left, top, right, bottom = boxes.T.astype(np.float32)
        width, height, side = right - left, bottom - top, (self.height * self.width) ** 0.5
        hull, count = self.closure(boxes)
        zones = _zone_mass(self._integral, boxes, _ZONES)
        cues = [
            hull / (width * height),
            count,
            _enclosed_mass(*self._groups, boxes) / (width + height),
            _enclosed_mass(*self._fragments, boxes) / (width + height),
            10 * np.maximum(self.enclosure(boxes), 0),
            *zones[:4] / (width + height),
            *zones[4:12] / width,
            *zones[12:] / height,
            width / side,
            height / side,
            left / self.width,
            top / self.height,
            1 - right / self.width,
            1 - bottom / self.height,
            np.full_like(width, self._fragments.mass.sum() / side),
        ]
        return np.asarray(np.log(np.array(cues, np.float32) + 0.03).T)


@kernel
def _oriented_mass(points: Array, starts: Array, strength: Array, height: int, width: int) -> Array:
    """For each cell of 2 x 2 pixels, the mass of the edges that run level and of those that run upright."""
    mass = np.zeros(((height + 1) // 2, (width + 1) // 2, 2), np.float32)
    for fragment in range(len(strength)):
        first, last = starts[fragment], starts[fragment + 1] - 1
        for i in range(first, last + 1):
            before, after = max(i - 2, first), min(i + 2, last)
            dx, dy = points[after, 0] - points[before, 0], points[after, 1] - points[before, 1]
            level = dx * dx / max(dx * dx + dy * dy, 1)
            mass[points[i, 1] // 2, points[i, 0] // 2, 0] += strength[fragment] * level
            mass[points[i, 1] // 2, points[i, 0] // 2, 1] += strength[fragment] * (1 - level)
    return mass


@kernel
def _zone_mass(integral: Array, boxes: Array, zones: Array) -> Array:
    """2 Z x N: for each zone of each box, the level mass and then the upright."""
    mass = np.empty((2 * len(zones), len(boxes)), np.float32)
    rows, columns = integral.shape[0] - 1, integral.shape[1] - 1
    for z in range(len(zones)):
        for i in range(len(boxes)):
            x, y, width, height = (
                boxes[i, 0],
                boxes[i, 1],
                boxes[i, 2] - boxes[i, 0],
                boxes[i, 3] - boxes[i, 1],
            )
            left = np.uint32(min(max(int(x + zones[z, 0] * width + 0.5) >> 1, 0), columns))
            top = np.uint32(min(max(int(y + zones[z, 1] * height + 0.5) >> 1, 0), rows))
            right = np.uint32(min(max(int(x + zones[z, 2] * width + 1.5) >> 1, 0), columns))
            bottom = np.uint32(min(max(int(y + zones[z, 3] * height + 1.5) >> 1, 0), rows))
            for k in range(2):
                total = integral[bottom, right, k] - integral[top, right, k]
                mass[2 * z + k, i] = max(total - (integral[bottom, left, k] - integral[top, left, k]), 0)
    return mass


@kernel
def _enclosed_mass(sides: Array, mass: Array, above: Array, boxes: Array) -> Array:
    """The mass of the pieces that lie wholly inside each box."""
    enclosed = np.empty(len(boxes), np.float32)
    for i in range(len(boxes)):
        left, right, bottom = np.int16(boxes[i, 0]), np.int16(boxes[i, 2]), np.int16(boxes[i, 3])
        first = above[boxes[i, 1]]
        total = np.float32(0)
        for k in range((above[bottom] - first + _RUN - 1) // _RUN * _RUN):
            p = np.uint64(first + k)
            total += mass[p] * np.float32(
                (sides[0, p] >= left) & (sides[2, p] <= right) & (sides[3, p] <= bottom)
            )
        enclosed[i] = total
    return enclosed


@kernel
def _enclosure(enclosed: Array, integral: Array, perimeter_weights: Array, boxes: Array) -> Array:
    scores = np.empty(len(boxes), np.float32)
    for i in range(len(boxes)):
        x0, y0, x1, y1 = boxes[i, 0], boxes[i, 1], boxes[i, 2], boxes[i, 3]
        left, right = np.uint32((3 * x0 + x1 + 2) // 8), np.uint32((x0 + 3 * x1 + 6) // 8)
        top, bottom = np.uint32((3 * y0 + y1 + 2) // 8), np.uint32((y0 + 3 * y1 + 6) // 8)
        middle = (integral[bottom, right] - integral[top, right]) - (
            integral[bottom, left] - integral[top, left]
        )
        scores[i] = (enclosed[i] - max(middle, np.float32(0))) * perimeter_weights[
            np.uint32(x1 - x0 + y1 - y0 - 1)
        ]
    return scores


@kernel
def _group_reaches(points: Array, groups: Array, count: int, height: int, width: int) -> Array:
    """How far each group reaches down each column, right along each row, up each column and left.

    All four grow as a group does, so the reach of several groups is one elementwise maximum.
    """
    reaches = np.zeros((count, 4 * GRID), np.uint8)
    for i, group in enumerate(groups):
        column, row = points[i, 0] * GRID // width, points[i, 1] * GRID // height
        for line, reach in (
            (column, row + 1),
            (GRID + row, column + 1),
            (2 * GRID + column, GRID - row),
            (3 * GRID + row, GRID - column),
        ):
            reaches[group, line] = max(reaches[group, line], reach)
    return reaches


@kernel
def _hull_cells(groups: Array, reaches: Array, boxes: Array) -> tuple[Array, Array]:
    cells, count = np.empty(len(boxes), np.float32), np.zeros(len(boxes), np.float32)
    together = np.empty(reaches.shape[1], np.uint8)
    for i in range(len(boxes)):
        together[:] = 0
        for g in range(len(reaches)):
            across = (groups[g, 0] >= boxes[i, 0]) & (groups[g, 2] <= boxes[i, 2])
            if across & (groups[g, 1] >= boxes[i, 1]) & (groups[g, 3] <= boxes[i, 3]):
                count[i] += 1
                for line in range(len(together)):
                    together[line] = max(together[line], reaches[g, line])
        spans = 0
        for line in range(2 * GRID):
            spans += max(int(np.int32(together[line]) + np.int32(together[2 * GRID + line])) - GRID, 0)
        cells[i] = spans / 2
    return cells, count
