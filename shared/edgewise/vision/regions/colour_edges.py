"""CEDD, the colour and edge directivity descriptor, for a picture and for its regions.

Chatzichristofis and Boutalis 2008, with the constants of LIRE. A bin's index is 24 * texture + colour.
"""

import math

import numpy as np

from edgewise.errors import InvalidInputError
from edgewise.vision.arrays import Array, checked_rgb
from edgewise.vision.compiled import kernel
from edgewise.vision.regions.cells import halves, mean_colours, spans

TEXTURES, COLOURS = 6, 24
BINS = TEXTURES * COLOURS


def _trapezoids(*corners: tuple[int, int, int, int]) -> Array:
    """Fuzzy memberships as a table: a row for each whole input up to 360, a column for each trapezoid."""
    inputs = np.arange(361)
    shapes = [np.interp(inputs, (a, b, c, d), (a == b, 1, 1, c == d)) for a, b, c, d in corners]
    return np.stack(shapes, axis=1)


# Red, orange, yellow, green, cyan, blue, magenta, and red again.
_HUE = _trapezoids(
    (0, 0, 5, 10),
    (5, 10, 35, 50),
    (35, 50, 70, 85),
    (70, 85, 150, 165),
    (150, 165, 195, 205),
    (195, 205, 265, 280),
    (265, 280, 315, 330),
    (315, 330, 360, 360),
)
_SATURATION = _trapezoids((0, 0, 10, 75), (10, 75, 255, 255))
_VALUE = _trapezoids((0, 0, 10, 75), (10, 75, 180, 220), (180, 220, 255, 255))
_SHADE = _trapezoids((0, 0, 68, 188), (68, 188, 255, 255))

_FLAT_BELOW = 14

_FLAT = (180, 23730, 61457, 113919, 179122, 260980, 341796, 554730)
_ROUGH = (209, 22491, 60251, 120706, 181128, 234132, 325661, 520702)
_STRAIGHT = (405, 4878, 10882, 18167, 27043, 38129, 52675, 79555)
_DIAGONAL = (969, 10725, 24161, 41556, 62896, 93066, 136976, 262898)
_LEVELS = np.repeat([_FLAT, _ROUGH, _STRAIGHT, _STRAIGHT, _DIAGONAL, _DIAGONAL], COLOURS, axis=0) / 1e6
_LEVEL_BOUNDS = np.ascontiguousarray((_LEVELS[:, 1:] + _LEVELS[:, :-1]).T / 2)


def cedd(rgb: Array, quantize: bool = True) -> Array:
    """The 144 bins of a picture: uint8 in 0..7, or without `quantize` float32 that adds up to 1."""
    rgb = checked_rgb(rgb)
    rows, columns = (_block_spans(length, min(rgb.shape[:2])) for length in rgb.shape[:2])
    whole = np.zeros((len(rows), len(columns)), np.int32)
    bins: Array = _describe(rgb, rows, columns, whole, quantize)[0]
    return bins


def region_cedds(rgb: Array, labels: Array, side: int, quantize: bool = True) -> Array:
    """The CEDD of each region, regions x 144. `labels` has one label for each cell of `side` pixels.

    Each cell is one block, so that a region of any shape is described by its own pixels alone.
    """
    rgb = checked_rgb(rgb)
    rows, columns = spans(rgb.shape[0], side), spans(rgb.shape[1], side)
    if labels.shape != (len(rows), len(columns)) or labels.min() < 0:
        raise InvalidInputError(
            f"expected one label for each of {len(rows)} x {len(columns)} cells, none below 0, "
            f"but got {labels.shape} labels from {labels.min()}"
        )
    return _describe(rgb, rows, columns, labels, quantize)


def tanimoto(first: Array, second: Array) -> float:
    """The Tanimoto coefficient of two CEDDs: 1 if they are equal, and 0 if they share no bin."""
    first, second = np.asarray(first, np.float64), np.asarray(second, np.float64)
    shared = first @ second
    union = first @ first + second @ second - shared
    return float(shared / union) if union else 1.0


def _block_spans(length: int, shorter_side: int) -> Array:
    if shorter_side < 40:
        return spans(max(length - length % 2, 1), 2)
    blocks = 40 if shorter_side >= 80 else 20
    step = length // blocks // 2 * 2
    return spans(blocks * step, step)


def _describe(rgb: Array, rows: Array, columns: Array, labels: Array, quantize: bool) -> Array:
    quarters = mean_colours(rgb, halves(rows), halves(columns))
    histograms = _histograms(quarters, labels.astype(np.int32), int(labels.max()) + 1)
    histograms /= np.maximum(histograms.sum(axis=1, keepdims=True), 1e-9)
    if quantize:
        levels: Array = (histograms[:, None] > _LEVEL_BOUNDS).sum(axis=1, dtype=np.uint8)
        return levels
    return histograms.astype(np.float32)


@kernel
def _histograms(quarters: Array, labels: Array, count: int) -> Array:
    """Add each block's colours to each of its textures, in the histogram of its label."""
    histograms = np.zeros((count, BINS))
    colours = np.empty(COLOURS)
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            a, b = _colour(quarters, 2 * y, 2 * x), _colour(quarters, 2 * y, 2 * x + 1)
            c, d = _colour(quarters, 2 * y + 1, 2 * x), _colour(quarters, 2 * y + 1, 2 * x + 1)
            red = _whole((a[0] + b[0] + c[0] + d[0]) / 4)
            green = _whole((a[1] + b[1] + c[1] + d[1]) / 4)
            blue = _whole((a[2] + b[2] + c[2] + d[2]) / 4)
            _fuzzy_colours(red, green, blue, colours)
            for texture, present in enumerate(_textures(_luma(a), _luma(b), _luma(c), _luma(d))):
                if present:
                    for colour in range(COLOURS):
                        histograms[labels[y, x], COLOURS * texture + colour] += colours[colour]
    return histograms


@kernel
def _colour(means: Array, y: int, x: int) -> tuple[float, float, float]:
    return means[y, x, 0], means[y, x, 1], means[y, x, 2]


@kernel
def _whole(value: float) -> int:
    """Truncate, without letting a rounding error take a whole number down by one."""
    return int(value + 1e-9)


@kernel
def _luma(colour: tuple[float, float, float]) -> int:
    return _whole(0.299 * colour[0] + 0.587 * colour[1] + 0.114 * colour[2])


@kernel
def _textures(a: int, b: int, c: int, d: int) -> tuple[bool, bool, bool, bool, bool, bool]:
    """Whether a block with the lumas a b / c d is flat, rough, horizontal, vertical or either diagonal."""
    rough, horizontal, vertical = 2 * abs(a - b - c + d), abs(a + b - c - d), abs(a - b + c - d)
    falling, rising = math.sqrt(2) * abs(a - d), math.sqrt(2) * abs(b - c)
    largest = max(rough, horizontal, vertical, falling, rising)
    if largest < _FLAT_BELOW:
        return True, False, False, False, False, False
    close = 0.98 * largest
    return (
        False,
        rough > 0.68 * largest,
        horizontal > close,
        vertical > close,
        falling > close,
        rising > close,
    )


@kernel
def _fuzzy_colours(red: int, green: int, blue: int, colours: Array) -> None:
    """Fill in white, grey and black, then light, normal and dark for each of the seven hues."""
    h, s, v = _hsv(red, green, blue)
    pale, vivid = _SATURATION[s, 0], _SATURATION[s, 1]
    dim, middle, bright = _VALUE[v, 0], _VALUE[v, 1], _VALUE[v, 2]
    light, normal = min(_SHADE[s, 0], _SHADE[v, 1]), min(_SHADE[s, 1], _SHADE[v, 1])
    dark = min(_SHADE[s, 0], _SHADE[v, 0]) + min(_SHADE[s, 1], _SHADE[v, 0])
    colours[:] = 0
    for rule in range(8):
        member = _HUE[h, rule]
        if member:
            colours[0] += min(member, pale, bright)
            colours[1] += min(member, pale, middle)
            colours[2] += min(member, pale, dim) + min(member, vivid, dim)
            hue = min(member, vivid, middle) + min(member, vivid, bright)
            for shade, weight in enumerate((light, normal, dark)):
                colours[3 + 3 * (rule % 7) + shade] += hue * weight


@kernel
def _hsv(red: int, green: int, blue: int) -> tuple[int, int, int]:
    value = max(red, green, blue)
    chroma = value - min(red, green, blue)
    if chroma == 0:
        return 0, 0, value
    if value == red:
        hue = 60 * (green - blue) / chroma + (360 if green < blue else 0)
    elif value == green:
        hue = 60 * (blue - red) / chroma + 120
    else:
        hue = 60 * (red - green) / chroma + 240
    return _whole(hue), _whole(255 * chroma / value), value
