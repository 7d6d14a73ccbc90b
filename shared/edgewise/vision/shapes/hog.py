"""Histograms of oriented gradients (Dalal and Triggs 2005) of the part of a sketch within a window."""

from collections.abc import Sequence

import numpy as np

from edgewise.vision.arrays import Array, end_to_end
from edgewise.vision.compiled import kernel
from edgewise.vision.shapes.sketches import ANGLES, SKETCH_SIDE

CELLS = 18
ORIENTATIONS = 8
WHOLE_FRAME = np.array([[0, 0, SKETCH_SIDE, SKETCH_SIDE]], np.uint8)

#: How much of a shape's slant is undone. People draw things more level than a camera sees them.
_LEVELLING = 0.5
#: The share of the lines that may stick out on each side, so that a stray mark does not shrink the rest.
_STRAY = 0.02
#: How much of its aspect ratio a shape keeps: 0 stretches each to a square.
_ASPECT = 0.4
_MARGIN = 0.08
#: The outline is found in this many rows and columns, and is this many cells deep.
_BANDS = 48
_OUTLINE_DEPTH = 0.4
#: Against the mean weight. A speck outside a shape should not take the outline's place.
_FAINT = 0.5


def describe_windows(sketch: Array, windows: Array) -> Array:
    """float32, windows x 2 x orientations x cells x cells: the length of inner lines, then of the outline.

    The grid is fitted to the lines in each window, so their position and size do not matter.

    Args:
        sketch: dashes, as from `make_sketch`.
        windows: uint8, N x 4: left, top, right and bottom in the sketch's coordinates.
    """
    described: Array = describe_sketches([sketch], windows[None])[0]
    return described


def describe_sketches(sketches: Sequence[Array], windows: Array) -> Array:
    """`describe_windows` of several sketches, each with as many windows."""
    histograms = np.zeros((*windows.shape[:2], 2, ORIENTATIONS, CELLS, CELLS), np.float32)
    _describe_each(*end_to_end(sketches), np.ascontiguousarray(windows), histograms)
    return histograms


@kernel
def _describe_each(dashes: Array, starts: Array, windows: Array, histograms: Array) -> None:
    for k in range(len(windows)):
        for window in range(windows.shape[1]):
            _describe(dashes[starts[k] : starts[k + 1]], windows[k, window], histograms[k, window])


@kernel
def line_bounds(sketch: Array, window: Array) -> Array:
    """x, y, width and height of the clear lines in a window, or zeros if it has none."""
    x, y, _, weight = _enclosed(sketch, window)
    faint = _FAINT * weight.sum() / len(weight)
    left, top, right, bottom = np.inf, np.inf, 0.0, 0.0
    for i in range(len(x)):
        if weight[i] > faint:
            left, top, right, bottom = min(left, x[i]), min(top, y[i]), max(right, x[i]), max(bottom, y[i])
    return np.array([left, top, right - left, bottom - top]) if len(x) else np.zeros(4)


def outline_of(drawing: Array) -> Array:
    """1 for each of a drawing's dashes that lies on its outline, and 0 for the inner ones."""
    x, y = (drawing[:, :2] * ((CELLS - 1) / np.maximum(drawing[:, :2].max(axis=0), 1))).T.copy()
    return _on_outline(x, y, drawing[:, 3].astype(float))


def mirrored(histograms: Array) -> Array:
    """The histograms of the left-to-right mirror image."""
    return np.roll(histograms[..., ::-1, :, ::-1], 1, axis=-3)


@kernel
def _describe(sketch: Array, window: Array, histogram: Array) -> None:
    x, y, angle, weight = _enclosed(sketch, window)
    if not len(x):
        return
    shear_x, shear_y = _level(x, y, weight)
    left, right = _span(x, weight)
    top, bottom = _span(y, weight)
    longer = max(right - left, bottom - top, 4.0)
    width, height = max(right - left, longer / 16), max(bottom - top, longer / 16)
    scale_x = CELLS / (1 + 2 * _MARGIN) / (width * (longer / width) ** _ASPECT)
    scale_y = CELLS / (1 + 2 * _MARGIN) / (height * (longer / height) ** _ASPECT)
    for i in range(len(x)):
        x[i] = (x[i] - (left + right) / 2) * scale_x + (CELLS - 1) / 2
        y[i] = (y[i] - (top + bottom) / 2) * scale_y + (CELLS - 1) / 2

    # What the shear and the stretch do to a dash in each direction.
    orientation, stretch = np.empty(ANGLES), np.empty(ANGLES)
    for k in range(ANGLES):
        dx, dy = np.cos(np.pi * k / ANGLES), np.sin(np.pi * k / ANGLES)
        dx, dy = (dx - shear_x * dy) * scale_x, (dy - shear_y * dx) * scale_y
        orientation[k], stretch[k] = (np.arctan2(dy, dx) / np.pi + 2) * ORIENTATIONS, np.sqrt(dx**2 + dy**2)

    outline = _on_outline(x, y, weight)
    for i in range(len(x)):
        if not (-1 < x[i] < CELLS and -1 < y[i] < CELLS):
            continue
        column, row, first_bin = int(x[i] + 1) - 1, int(y[i] + 1) - 1, int(orientation[angle[i]])
        turn = orientation[angle[i]] - first_bin
        for r in range(max(row, 0), min(row + 2, CELLS)):
            for c in range(max(column, 0), min(column + 2, CELLS)):
                vote = weight[i] * stretch[angle[i]] * (1 - abs(y[i] - r)) * (1 - abs(x[i] - c))
                histogram[outline[i], first_bin % ORIENTATIONS, r, c] += vote * (1 - turn)
                histogram[outline[i], (first_bin + 1) % ORIENTATIONS, r, c] += vote * turn


@kernel
def _enclosed(sketch: Array, window: Array) -> tuple[Array, Array, Array, Array]:
    """x, y, direction and weight of the dashes in the window."""
    x, y = np.empty(len(sketch)), np.empty(len(sketch))
    angle, weight = np.empty(len(sketch), np.uint8), np.empty(len(sketch))
    left, top, right, bottom = window[0], window[1], window[2], window[3]
    count = 0
    for i in range(len(sketch)):
        if left <= sketch[i, 0] <= right and top <= sketch[i, 1] <= bottom:
            x[count], y[count] = sketch[i, 0], sketch[i, 1]
            angle[count], weight[count] = sketch[i, 2] % ANGLES, sketch[i, 3] + 1
            count += 1
    return x[:count], y[:count], angle[:count], weight[:count]


@kernel
def _level(x: Array, y: Array, weight: Array) -> tuple[float, float]:
    """Centre the points and shear them towards level, in place. Returns the two shears."""
    total = sum_x = sum_y = xx = xy = yy = 0.0
    for i in range(len(x)):
        total, sum_x, sum_y = total + weight[i], sum_x + weight[i] * x[i], sum_y + weight[i] * y[i]
    for i in range(len(x)):
        x[i], y[i] = x[i] - sum_x / total, y[i] - sum_y / total
        xx, xy, yy = xx + weight[i] * x[i] ** 2, xy + weight[i] * x[i] * y[i], yy + weight[i] * y[i] ** 2
    slant = 2 * _LEVELLING * xy / (xx + yy + 1) ** 2
    shear_x, shear_y = slant * yy, slant * xx
    for i in range(len(x)):
        x[i], y[i] = x[i] - shear_x * y[i], y[i] - shear_y * x[i]
    return shear_x, shear_y


@kernel
def _span(values: Array, weight: Array) -> tuple[float, float]:
    """The range that holds all of the weight but the strays, for values that are centred on 0."""
    reach = 2 * SKETCH_SIDE
    mass = np.zeros(2 * reach + 1)
    strays = 0.0
    for i in range(len(values)):
        mass[int(values[i] + reach + 0.5)] += weight[i]
        strays += _STRAY * weight[i]
    low, high = 0, 2 * reach
    below, above = mass[low], mass[high]
    while below < strays:
        low += 1
        below += mass[low]
    while above < strays:
        high -= 1
        above += mass[high]
    return float(low - reach), float(high - reach)


@kernel
def _on_outline(x: Array, y: Array, weight: Array) -> Array:
    """1 for the points (in cells) that no more than a faint line hides from above, below, left or right."""
    faint = _FAINT * weight.sum() / len(weight)
    outline = np.zeros(len(x), np.uint8)
    bands = np.empty(len(x), np.uint8)
    for along, across in ((x, y), (y, x)):
        first, last = np.full(_BANDS, np.inf), np.full(_BANDS, -np.inf)
        for i in range(len(x)):
            band = bands[i] = min(max(int((across[i] + 0.5) * (_BANDS / CELLS)), 0), _BANDS - 1)
            if weight[i] > faint:
                first[band], last[band] = min(first[band], along[i]), max(last[band], along[i])
        for i in range(len(x)):
            outline[i] |= min(along[i] - first[bands[i]], last[bands[i]] - along[i]) < _OUTLINE_DEPTH
    return outline
