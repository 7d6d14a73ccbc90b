"""Sliding a drawing over a picture, for the thing that no object proposal holds."""

from typing import NamedTuple

import cv2
import numpy as np

from edgewise.vision.arrays import Array
from edgewise.vision.boxes import from_corners
from edgewise.vision.compiled import kernel
from edgewise.vision.shapes.hog import outline_of
from edgewise.vision.shapes.sketches import ANGLES, SKETCH_SIDE
from edgewise.vision.vectors import unit

_ORIENTATIONS = 8
_CELLS = 8
#: The sketch is summed in squares of this many of its own units.
_STEP = 2
#: The sizes of the windows, as shares of the largest that fits, and their proportions against the drawing's.
_SIZES = 0.87 ** np.arange(10)
_STRETCHES = np.array([(0.87, 1), (1.15, 1)])
#: A drawing's inner lines are less often in the photo than its outline.
_INNER_WEIGHT = 0.5
#: The share of a cell's mean that is taken off each orientation, so that clutter cancels out.
_CLUTTER = 0.5
#: The share of a drawn line that goes to each neighbouring orientation.
_WOBBLE = 0.15
#: Added to each window's weight, so that one with next to nothing in it fits nothing.
_FAINT_POWER = 100
#: A gradient is divided by the mean of those in a square of this side, plus this many grey levels.
_SURROUNDINGS, _FAINT_GRADIENT = 15, 10
#: What a gradient weighs beside the sketch's dashes, of which there are far fewer.
_GRADIENT_WEIGHT = 25


class ScanTemplate(NamedTuple):
    #: 2 x cells x the rest: unit vectors of the drawing and of its mirror image.
    cells: Array
    #: Its width over its height.
    aspect: float


def scan_template(drawing: Array) -> ScanTemplate:
    """What `scan` looks for, given a drawing's dashes."""
    if not len(drawing):
        return ScanTemplate(np.zeros((2, _CELLS, _CELLS * _ORIENTATIONS), np.float32), 1.0)
    drawing = drawing.copy()
    drawing[:, 3] = drawing[:, 3] * np.where(outline_of(drawing), 1, _INNER_WEIGHT)
    low, high = drawing[:, :2].min(axis=0) // _STEP, drawing[:, :2].max(axis=0) // _STEP + 1
    columns, rows = np.rint(np.linspace(low, high, _CELLS + 1)).astype(np.int64).T.copy()
    cells = _cell_roots(_running_sums(drawing), columns, rows).reshape(_CELLS, _CELLS, -1)
    cells += _WOBBLE * (np.roll(cells, 1, axis=2) + np.roll(cells, -1, axis=2) - 2 * cells)
    cells -= _CLUTTER * cells.mean(axis=2, keepdims=True)
    mirrored = np.roll(cells[:, ::-1, ::-1], 1, axis=2)
    both = unit(np.reshape([cells, mirrored], (2, -1)))
    return ScanTemplate(both.reshape(2, _CELLS, -1), float(np.divide(*(high - low))))


def scan(sketch: Array, rgb: Array, template: ScanTemplate, count: int) -> tuple[Array, Array]:
    """The `count` boxes that the drawing fits best, as fractions of the picture's sides, and how well.

    The picture's sketch has its clear outlines, and its gradients add the thin and the faint lines.
    """
    size = np.maximum(np.rint(np.multiply(rgb.shape[1::-1], SKETCH_SIDE / max(rgb.shape[:2]))), 1)
    small = cv2.resize(rgb, size.astype(int).tolist(), interpolation=cv2.INTER_AREA)
    room, shapes = size / _STEP, _STRETCHES * (template.aspect, 1)
    largest = shapes * (room / shapes).min(axis=1, keepdims=True)
    cell_sizes = np.maximum(np.multiply.outer(_SIZES, largest).reshape(-1, 2) / _CELLS, 0.5)
    sums = _running_sums(np.vstack([sketch, _gradient_dashes(small)]))
    found = _slide(sums, room, cell_sizes, template.cells)
    best = np.argpartition(-found[:, 4], min(count, len(found)) - 1)[:count]
    found = found[best[np.lexsort((best, -found[best, 4]))]]
    return from_corners(found[:, :4]) / np.tile(room, 2), found[:, 4]


def _gradient_dashes(rgb: Array) -> Array:
    """A dash for each pixel whose colour changes one way, by its structure tensor."""
    colours = cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb)
    dx, dy = (cv2.Scharr(colours, cv2.CV_32F, *order, scale=1 / 16) for order in ((1, 0), (0, 1)))
    channels = np.array([[1, 4, 4]], np.float32)
    products = dx * dx, dy * dy, dx * dy
    xx, yy, xy = (cv2.GaussianBlur(cv2.transform(each, channels), (5, 5), 1) for each in products)
    power, doubled_angle = cv2.cartToPolar(yy - xx, -2 * xy)
    weights = power / (cv2.blur(np.sqrt(xx + yy), (_SURROUNDINGS,) * 2) + _FAINT_GRADIENT) ** 2
    dashes = np.empty((*power.shape, 4), np.uint8)
    dashes[..., 0], dashes[..., 1] = np.arange(power.shape[1]), np.arange(power.shape[0])[:, None]
    dashes[..., 2] = doubled_angle * (ANGLES / 2 / np.pi) + 0.5
    dashes[..., 3] = np.minimum(_GRADIENT_WEIGHT * weights, 255)
    return dashes.reshape(-1, 4)


@kernel
def _running_sums(sketch: Array) -> Array:
    """The weight of the dashes above and to the left of each place, by orientation."""
    side = SKETCH_SIDE // _STEP + 2
    sums = np.zeros((side, side, _ORIENTATIONS), np.float32)
    for x, y, angle, weight in sketch:
        place = angle % ANGLES * _ORIENTATIONS / ANGLES
        first, share = int(place), place % 1
        sums[y // _STEP + 1, x // _STEP + 1, first] += weight * (1 - share)
        sums[y // _STEP + 1, x // _STEP + 1, (first + 1) % _ORIENTATIONS] += weight * share
    rows = sums.reshape(side, -1)
    for y in range(1, side):
        row, above = rows[y], rows[y - 1]
        for i in range(_ORIENTATIONS, len(row)):
            row[i] += row[i - _ORIENTATIONS]
        for i in range(len(row)):
            row[i] += above[i]
    return sums


@kernel
def _cell_roots(sums: Array, columns: Array, rows: Array) -> Array:
    """The root of each orientation's weight in each cell between these lines, a row of cells to a row."""
    cells = np.empty((len(rows) - 1, (len(columns) - 1) * _ORIENTATIONS), np.float32)
    for row in range(len(cells)):
        upper, lower, out = sums[rows[row]], sums[rows[row + 1]], cells[row]
        for column in range(len(columns) - 1):
            left, right = np.uint32(columns[column]), np.uint32(columns[column + 1])
            for k in range(_ORIENTATIONS):
                weight = lower[right, k] - lower[left, k] - upper[right, k] + upper[left, k]
                out[np.uint32(column * _ORIENTATIONS + k)] = weight
        for i in range(len(out)):
            out[i] = np.sqrt(abs(out[i]))
    return cells


@kernel
def _slide(sums: Array, room: Array, cell_sizes: Array, templates: Array) -> Array:
    """Windows move by half a cell, so each of four grids of cells serves a quarter of them."""
    most = 1 + 4 * int((room[0] * room[1] / (cell_sizes[:, 0] * cell_sizes[:, 1])).sum())
    found, count = np.empty((most, 5)), 1
    found[0] = 0.0, 0.0, room[0], room[1], 0.0  # a sliver of a picture has no other
    for width, height in cell_sizes:
        for across, down in ((0.0, 0.0), (0.5, 0.0), (0.0, 0.5), (0.5, 0.5)):
            columns = np.rint(np.arange(across * width, room[0] + 0.01, width)).astype(np.int64)
            rows = np.rint(np.arange(down * height, room[1] + 0.01, height)).astype(np.int64)
            if min(len(columns), len(rows)) > _CELLS:
                count += _fit_windows(
                    _cell_roots(sums, columns, rows), columns, rows, templates, found[count:]
                )
    return found[:count]


@kernel
def _fit_windows(cells: Array, columns: Array, rows: Array, templates: Array, found: Array) -> int:
    """Write the corners and the fit of each window of one grid into `found`, and count them."""
    count = 0
    for top in range(len(rows) - _CELLS):
        for left in range(len(columns) - _CELLS):
            drawn = mirrored = power = np.float32(0)
            for i in range(_CELLS * _ORIENTATIONS):  # outside, so that it is the loop that vectorizes
                for row in range(_CELLS):
                    seen = cells[np.uint64(top + row), np.uint64(left * _ORIENTATIONS + i)]
                    drawn += seen * templates[0, row, i]
                    mirrored += seen * templates[1, row, i]
                    power += seen * seen
            found[count, 0], found[count, 1] = columns[left], rows[top]
            found[count, 2], found[count, 3] = columns[left + _CELLS], rows[top + _CELLS]
            found[count, 4] = max(drawn, mirrored) / np.sqrt(power + _FAINT_POWER)
            count += 1
    return count
