"""Grids of rectangular cells over a picture."""

import numpy as np

from edgewise.vision.arrays import Array
from edgewise.vision.compiled import kernel

#: How fast importance falls away from a picture's centre, as a share of each side.
_CENTRE_SIGMA = 0.3


def spans(length: int, step: int) -> Array:
    """The start and stop of each cell along one side, N x 2. The last cell may be shorter than `step`."""
    starts = np.arange(0, length, step)
    return np.stack([starts, np.minimum(starts + step, length)], axis=1)


def halves(cells: Array) -> Array:
    """The spans of both halves of each span. The halves of an odd span share its middle pixel."""
    starts, stops = cells.T
    half = (stops - starts + 1) // 2
    return np.stack([starts, starts + half, stops - half, stops], axis=1).reshape(-1, 2)


def centrality(rows: int, columns: int) -> Array:
    """How much each cell of a grid counts: 1 at the centre, where subjects tend to be, and less outwards."""
    offsets = ((np.arange(count) + 0.5) / count - 0.5 for count in (rows, columns))
    return np.outer(*(np.exp(-0.5 * (offset / _CENTRE_SIGMA) ** 2) for offset in offsets))


@kernel
def mean_colours(rgb: Array, rows: Array, columns: Array) -> Array:
    """The mean colour of each cell, as float64 in 0..255, given the spans of its rows and columns."""
    lines = rgb.reshape(len(rgb), -1)
    means = np.empty((len(rows), len(columns), 3))
    band = np.empty(lines.shape[1], np.int32)
    for row, (top, bottom) in enumerate(rows):
        band[:] = 0
        for y in range(top, bottom):
            for x in range(len(band)):
                band[x] += lines[y, x]
        for column in range(len(columns)):
            left, right = columns[column, 0], columns[column, 1]
            red = green = blue = 0
            for x in range(3 * left, 3 * right, 3):
                red, green, blue = red + band[x], green + band[x + 1], blue + band[x + 2]
            area = (bottom - top) * (right - left)
            for channel, total in enumerate((red, green, blue)):
                means[row, column, channel] = total / area
    return means
