"""What the edge forest looks at: colour, gradient and texture channels on a grid of 2 x 2 pixel cells."""

import cv2
import numpy as np

from edgewise.vision.arrays import Array
from edgewise.vision.compiled import kernel

CHANNELS = 24
#: The first channels are colours, and the rest measure change.
COLOUR_CHANNELS = 5
#: Cells of reflected border on each side, which is as far as a tree can look.
MARGIN = 12
#: The width in cells of the blur of each layer after the first.
_LAYER_BLURS = (3, 7)
#: One layer for each blur, one without, and one of zeros, against which a difference is a plain value.
LAYERS = len(_LAYER_BLURS) + 2

# Brightness, red - green and yellow - blue. Photos vary less in colour, so it gets more gain.
_OPPONENT = np.array([[0.3, 0.59, 0.11, 0], [0.9, -0.9, 0, 128], [0.35, 0.35, -0.7, 128]], np.float32)


def edge_channels(rgb: Array) -> tuple[Array, Array]:
    """The channels of an image whose sides are multiples of four, and its gradient magnitude.

    Returns:
        uint8, LAYERS x rows x columns x CHANNELS, margin included. And float32, of the image's size.
    """
    cells, gradient = _measure_cells(rgb)
    layers = np.empty((LAYERS, cells.shape[0] + 2 * MARGIN, cells.shape[1] + 2 * MARGIN, CHANNELS), np.uint8)
    cv2.copyMakeBorder(cells, MARGIN, MARGIN, MARGIN, MARGIN, cv2.BORDER_REFLECT, layers[0])
    for layer, width in enumerate(_LAYER_BLURS):
        cv2.blur(layers[layer], (width, width), layers[layer + 1])
    layers[-1] = 0
    return layers, gradient


def _measure_cells(rgb: Array) -> tuple[Array, Array]:
    half = _halve(rgb)
    colour, half_colour = cv2.transform(rgb, _OPPONENT), cv2.transform(half, _OPPONENT)
    chromaticity, whitened = _chromaticity(half), _whiten(half_colour)
    full = _gradients(colour)
    gradient, fine = full[0].copy(), [_halve(plane) for plane in full]
    del full  # Large temporaries cost more in page faults than in arithmetic.
    coarse = _gradients(_smooth(half_colour))
    detail = cv2.convertScaleAbs(cv2.Laplacian(cv2.extractChannel(colour, 0), cv2.CV_16S), alpha=2)
    texture = cv2.merge([_bytes(np.sqrt(plane), 20) for plane in fine[1:]])
    clutter = cv2.blur(_halve(fine[0]), (5, 5))

    planes = [
        *cv2.split(half_colour),
        *chromaticity,
        *_over_local_mean(fine),
        *_over_local_mean(list(coarse)),
        _bytes(np.sqrt(fine[0]), 16),
        _bytes(fine[0], 40 / (cv2.mean(fine[0])[0] + 2)),
        _bytes(np.sqrt(_gradients(_smooth(cv2.merge(chromaticity)))[0]), 30),
        _bytes(_gradients(_smooth(whitened))[0], 2),
        _halve(detail),
        _coherence(coarse),
        _double(_bytes(_broad_gradient(half_colour) / (clutter + 5), 50)),
        _double(_bytes(_broad_gradient(whitened), 3)),
        _double(_bytes(_broad_gradient(texture), 3)),
    ]
    return cv2.merge(planes), gradient


def _chromaticity(rgb: Array) -> list[Array]:
    """The shares of red and of blue, which a shadow hardly changes."""
    red, green, blue = (plane + np.float32(8) for plane in cv2.split(rgb))
    brightness = red + green + blue
    return [_bytes(part / brightness, 400) for part in (red, blue)]


def _whiten(colour: Array) -> Array:
    """Colours in units of their spread over this image, so that an unusual difference is a large one."""
    sample = colour[::3, ::3].reshape(-1, 3).astype(np.float64)
    variances, axes = np.linalg.eigh(np.cov(sample.T, bias=True) + 9 * np.eye(3))
    scaling = 35 * (axes / np.sqrt(variances)) @ axes.T
    return cv2.transform(colour, np.column_stack([scaling, 128 - scaling @ sample.mean(axis=0)]))


def _over_local_mean(gradients: list[Array]) -> list[Array]:
    gain = 70 / (cv2.blur(gradients[0], (7, 7)) + 6)
    return [_bytes(plane * gain, 1) for plane in gradients]


def _coherence(gradients: Array) -> Array:
    """How far the gradients around each cell share one orientation."""
    upright, slanted = (cv2.blur(gradients[k] - gradients[k + 2], (5, 5)) for k in (1, 2))
    return _bytes(cv2.magnitude(upright, slanted) / (cv2.blur(gradients[0], (5, 5)) + 2), 255)


def _broad_gradient(planes: Array) -> Array:
    """The gradient magnitude at half the size of `planes`."""
    magnitude: Array = _gradients(cv2.GaussianBlur(_halve(planes), (5, 5), 0))[0]
    return magnitude


def _halve(pixels: Array) -> Array:
    return cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def _double(pixels: Array) -> Array:
    return cv2.resize(pixels, None, fx=2, fy=2)


def _smooth(pixels: Array) -> Array:
    return cv2.GaussianBlur(pixels, (3, 3), 0)


def _bytes(values: Array, gain: float) -> Array:
    return cv2.convertScaleAbs(values, alpha=gain)


def _gradients(colour: Array) -> Array:
    """float32, 5 x height x width: the gradient's magnitude, then its part in each of four orientations."""
    padded = cv2.copyMakeBorder(colour, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    return _oriented_gradients(np.stack(cv2.split(padded)))


@kernel
def _oriented_gradients(colour: Array) -> Array:
    height, width = colour.shape[1] - 2, colour.shape[2] - 2
    oriented = np.empty((5, height, width), np.float32)
    tensor = np.empty((3, width), np.float32)
    xx, yy, xy = tensor[0], tensor[1], tensor[2]
    zero = np.float32(0)
    for y in range(height):
        tensor[:] = 0
        for plane in colour:
            above, row, below = plane[y], plane[y + 1], plane[y + 2]
            for x in range(width):
                dx = np.float32(row[x + 2]) - np.float32(row[x])
                dy = np.float32(below[x + 1]) - np.float32(above[x + 1])
                xx[x] += dx * dx
                yy[x] += dy * dy
                xy[x] += dx * dy
        for x in range(width):
            # The structure tensor gives the cosine and sine of the doubled angle with no arctangent.
            magnitude = np.sqrt(xx[x] + yy[x] + np.float32(1e-6))
            upright, slanted = (xx[x] - yy[x]) / magnitude, (xy[x] + xy[x]) / magnitude
            oriented[0, y, x] = magnitude
            oriented[1, y, x] = max(upright, zero)
            oriented[2, y, x] = max(slanted, zero)
            oriented[3, y, x] = max(-upright, zero)
            oriented[4, y, x] = max(-slanted, zero)
    return oriented
