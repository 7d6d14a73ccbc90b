"""The look of a whole picture in one short vector: its colours, textures and gradients."""

from collections.abc import Mapping

import cv2
import numpy as np

from edgewise.models import shipped_model
from edgewise.vision.arrays import Array, checked_rgb
from edgewise.vision.compiled import kernel
from edgewise.vision.regions.cells import centrality
from edgewise.vision.vectors import unit

ASPECTS = ("colour", "cedd", "texture", "gradients")
#: The length of each aspect's part of the vector.
AXES = 64

_SIDE = 128
_GRID = 4
_DIRECTIONS = 16
#: Most pixels are nearly grey, so the chroma bins are narrowest there.
_CHROMA_BIN = np.digitize(np.arange(256) - 128, (-40, -22, -11, -4, 4, 11, 22, 40))
_CHROMA_BINS, _LUMA_BINS = 9, 4
_CENTRALITY = {side: centrality(side, side) for side in (_SIDE, _SIDE // 2)}


def appearance(rgb: Array, pooled_cedd: Array, model: Mapping[str, Array] | None = None) -> Array:
    """float32, `ASPECTS` x `AXES`. Rows have unit length, and a cosine near 0 between unrelated pictures."""
    aspects = describe_aspects(rgb, pooled_cedd)
    return np.stack([whiten(aspects[name], name, model) for name in ASPECTS])


def whiten(descriptors: Array, aspect: str, model: Mapping[str, Array] | None = None) -> Array:
    """Keep how descriptors of an aspect differ from the usual picture's: `AXES` long, of unit length."""
    model = model or shipped_model("appearance")
    return unit((descriptors - model[f"{aspect}_mean"]) @ model[f"{aspect}_axes"])


def describe_aspects(rgb: Array, pooled_cedd: Array) -> dict[str, Array]:
    """The full-length descriptor of each aspect, from a square thumbnail."""
    thumbnail = cv2.cvtColor(_square(checked_rgb(rgb), _SIDE), cv2.COLOR_RGB2YCrCb)
    luma, red, blue = cv2.split(thumbnail)
    half_luma, half_red, half_blue = cv2.split(_square(thumbnail, _SIDE // 2))
    contrasts = (luma, 3), (luma, 16), (half_luma, 3), (half_red, 1), (half_blue, 1)
    patterns = [_binary_patterns(plane, step, _CENTRALITY[len(plane)]) for plane, step in contrasts]
    return {
        "colour": _colours(luma, red, blue),
        "cedd": pooled_cedd,
        "texture": unit(np.sqrt(patterns)).ravel(),
        "gradients": _gradients(luma),
    }


def _square(pixels: Array, side: int) -> Array:
    return cv2.resize(pixels, (side, side), interpolation=cv2.INTER_AREA)


def _colours(luma: Array, red: Array, blue: Array) -> Array:
    """A colour histogram. The cube root lets a small, distinct colour count beside a background."""
    chroma = _CHROMA_BINS * _CHROMA_BIN.take(red) + _CHROMA_BIN.take(blue)
    bins = _CHROMA_BINS**2 * (luma.astype(int) * _LUMA_BINS // 256) + chroma
    return unit(np.cbrt(np.bincount(bins.ravel(), _CENTRALITY[_SIDE].ravel(), _LUMA_BINS * _CHROMA_BINS**2)))


def _gradients(luma: Array) -> Array:
    """Histograms of gradient direction on a coarse grid, both with and without the gradient's sign."""
    magnitude, angle = cv2.cartToPolar(cv2.Sobel(luma, cv2.CV_32F, 1, 0), cv2.Sobel(luma, cv2.CV_32F, 0, 1))
    # Against the local contrast, so that shade and highlights count alike.
    magnitude = cv2.divide(magnitude, cv2.blur(magnitude, (17, 17)) + 30)
    # Overlapping triangular windows, so that a small shift changes little.
    position = (np.arange(_SIDE) + 0.5) * _GRID / _SIDE - 0.5
    windows = np.maximum(0, 1 - abs(position - np.arange(_GRID)[:, None]), dtype=np.float32)
    windows /= windows.sum(axis=1, keepdims=True)
    bands = windows @ _split_by_direction(magnitude, angle).reshape(_SIDE, -1)
    signed = windows @ bands.reshape(_GRID, _SIDE, _DIRECTIONS)
    unsigned = signed.reshape(_GRID, _GRID, 2, -1).sum(axis=2)
    return unit(np.sqrt(np.concatenate([signed / 2, unsigned], axis=2)).ravel())


@kernel
def _split_by_direction(magnitude: Array, angle: Array) -> Array:
    """Share each pixel's magnitude between the two nearest directions."""
    height, width = magnitude.shape
    shares = np.zeros((height, width, _DIRECTIONS), np.float32)
    for y in range(height):
        for x in range(width):
            direction = angle[y, x] * _DIRECTIONS / (2 * np.pi)
            lower = int(direction)
            shares[y, x, lower % _DIRECTIONS] = magnitude[y, x] * (lower + 1 - direction)
            shares[y, x, (lower + 1) % _DIRECTIONS] = magnitude[y, x] * (direction - lower)
    return shares


@kernel
def _binary_patterns(plane: Array, step: int, weights: Array) -> Array:
    """A weighted histogram of which of a pixel's eight neighbours exceed it by more than `step`."""
    histogram = np.zeros(256)
    for y in range(1, plane.shape[0] - 1):
        for x in range(1, plane.shape[1] - 1):
            pattern = 0
            for dy, dx in ((-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1)):
                pattern = 2 * pattern + (plane[y + dy, x + dx] > plane[y, x] + step)
            histogram[pattern] += weights[y, x]
    return histogram
