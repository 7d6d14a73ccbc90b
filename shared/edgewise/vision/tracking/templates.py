"""Each thing's look as a coarse grid of colours and occupancy (Senior et al. 2006).

It keeps things apart while their blobs are merged: each is aligned by itself, and then takes its own pixels.
"""

import numpy as np

from edgewise.vision.arrays import Array
from edgewise.vision.compiled import kernel
from edgewise.vision.tracking.blobs import Blob

_ROWS, _COLUMNS = 24, 12
#: The colour difference, in grey levels, at which a pixel is half as like a cell as one of its very colour.
_TOLERANCE = 28.0
_HUE_WEIGHT = 2.5
# What a cell adds to an alignment's score, where a foreground pixel of its very colour adds 1.
_ANY_FOREGROUND, _HIDDEN = 0.25, 0.4
#: What an alignment at the limit of its reach gives up.
_DETOUR = 0.12
_STEPS = 6
#: How far beyond its box a thing may take pixels, as a share of the box's sides.
_MARGIN = 0.12


def template_of(rgb: Array, blob: Blob, box: Array) -> Array:
    """Rows x columns x 4 over `box`: each cell's colour times its occupancy, and its occupancy."""
    return _sample(rgb, np.ascontiguousarray(blob.mask), blob.window[1].start, blob.window[0].start, box)


@kernel
def _sample(rgb: Array, mask: Array, left: int, top: int, box: Array) -> Array:
    template = np.zeros((_ROWS, _COLUMNS, 4), np.float32)
    for row in range(3 * _ROWS):
        y = int(np.floor(box[1] + (row + 0.5) * (box[3] - box[1]) / (3 * _ROWS)))
        for column in range(3 * _COLUMNS):
            x = int(np.floor(box[0] + (column + 0.5) * (box[2] - box[0]) / (3 * _COLUMNS)))
            if 0 <= y - top < mask.shape[0] and 0 <= x - left < mask.shape[1] and mask[y - top, x - left]:
                for channel in range(3):
                    template[row // 3, column // 3, channel] += rgb[y, x, channel] / 9
                template[row // 3, column // 3, 3] += 1 / 9
    return template


@kernel
def _colours(template: Array) -> Array:
    return template[:, :, :3] / np.maximum(template[:, :, 3:], np.float32(1e-3))


@kernel
def _likeness(red: float, green: float, blue: float) -> float:
    """Of two colours that differ by so much in each channel, from 0 to 1."""
    light = (red + green + blue) / 3
    hue = ((red - light) ** 2 + (green - light) ** 2 + (blue - light) ** 2) / 3
    return 1 / (1 + (light * light + _HUE_WEIGHT**2 * hue) / _TOLERANCE**2)


@kernel
def _compare(
    template: Array, colours: Array, box: Array, dx: float, dy: float, rgb: Array, free: Array
) -> tuple[float, float, float]:
    """The shares of a thing that are hidden and on foreground, and the latter weighted by likeness."""
    total = hidden = found = alike = 0.0
    down, across = (box[3] - box[1]) / _ROWS, (box[2] - box[0]) / _COLUMNS
    for row in range(_ROWS):
        y = int(np.floor(box[1] + dy + (row + 0.5) * down))
        for column in range(_COLUMNS):
            weight = template[row, column, 3]
            if weight < 0.2:
                continue
            x = int(np.floor(box[0] + dx + (column + 0.5) * across))
            total += weight
            if not (0 <= y < free.shape[0] and 0 <= x < free.shape[1]) or free[y, x] > 1:
                hidden += weight
            elif free[y, x]:
                found += weight
                alike += weight * _likeness(
                    rgb[y, x, 0] - colours[row, column, 0],
                    rgb[y, x, 1] - colours[row, column, 1],
                    rgb[y, x, 2] - colours[row, column, 2],
                )
    total = max(total, 1e-6)
    return hidden / total, found / total, alike / total


@kernel
def align(
    template: Array, box: Array, reach: Array, rgb: Array, free: Array
) -> tuple[float, float, float, float, float]:
    """Search within `reach` (across, down) of `box`, coarsely and then finely.

    `free` is 0 on the background, 1 on the foreground, and 2 where something nearer has been put.
    Gives the shift across and down, the shares that are hidden and found, and the found pixels' likeness.
    """
    colours = _colours(template)
    best, result = -np.inf, (0.0, 0.0, 0.0, 0.0, 0.0)
    for steps, stride in ((_STEPS // 2, 2 / _STEPS), (1, 1 / _STEPS), (1, 0.4 / _STEPS)):
        x0, y0 = result[0], result[1]
        for j in range(-steps, steps + 1):
            for i in range(-steps, steps + 1):
                dx, dy = x0 + i * stride * reach[0], y0 + j * stride * reach[1]
                hidden, found, alike = _compare(template, colours, box, dx, dy, rgb, free)
                score = _HIDDEN * hidden + _ANY_FOREGROUND * found + (1 - _ANY_FOREGROUND) * alike
                score -= _DETOUR * ((dx / reach[0]) ** 2 + (dy / reach[1]) ** 2)
                if score > best:
                    best, result = score, (dx, dy, hidden, found, alike / max(found, 1e-6))
    return result


@kernel
def claim(
    template: Array, box: Array, number: int, rgb: Array, free: Array, owners: Array, bids: Array
) -> None:
    """Bid for the foreground in and around `box`, and mark in `free` what surely is this thing's."""
    colours = _colours(template)
    width, height = box[2] - box[0], box[3] - box[1]
    top, bottom = (
        max(int(box[1] - _MARGIN * height / 2), 0),
        min(int(box[3] + _MARGIN * height / 2) + 1, len(free)),
    )
    left, right = max(int(box[0] - _MARGIN * width), 0), min(int(box[2] + _MARGIN * width) + 1, free.shape[1])
    for y in range(top, bottom):
        row = min(max(int((y + 0.5 - box[1]) / height * _ROWS), 0), _ROWS - 1)
        for x in range(left, right):
            if not free[y, x]:
                continue
            column = min(max(int((x + 0.5 - box[0]) / width * _COLUMNS), 0), _COLUMNS - 1)
            inside = box[0] <= x + 0.5 <= box[2] and box[1] <= y + 0.5 <= box[3]
            occupancy = template[row, column, 3] if inside else 0.0
            likeness = _likeness(
                rgb[y, x, 0] - colours[row, column, 0],
                rgb[y, x, 1] - colours[row, column, 1],
                rgb[y, x, 2] - colours[row, column, 2],
            )
            bid = (occupancy + 0.05) * (likeness + 0.1) * (0.6 if free[y, x] > 1 else 1.0)
            if bid > bids[y, x]:
                bids[y, x], owners[y, x] = bid, number
            if occupancy > 0.5 and likeness > 0.25:
                free[y, x] = 2
