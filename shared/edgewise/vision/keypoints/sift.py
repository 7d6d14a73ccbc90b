"""SIFT (Lowe 2004), arranged so that only the keypoints that are kept get described.

Gradients are taken from a small patch sampled at the keypoint's own scale and angle, so every keypoint
costs the same.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from edgewise.vision.arrays import Array
from edgewise.vision.compiled import kernel

_MAX_CURVATURE_RATIO = 12.0
_SMALLEST_OCTAVE = 12
_BORDER = 3
_SAMPLE_STEP = 0.75  # in sigmas
_ANGLE_SAMPLES = 13
_ANGLE_BINS = 36
_SECOND_PEAK = 0.65
_CELL_SAMPLES = 18
_CELL_SIDE = 4  # in samples


class ScaleSpace(NamedTuple):
    #: The first blur, in pixels. A smaller one finds finer points, which are less steady.
    sigma: float = 1.6
    #: In an octave. Fewer are quicker, and find fewer points.
    layers: int = 3
    #: In grey levels of the difference of Gaussians.
    min_contrast: float = 0.6
    #: At most. Each finds points twice as large as the last.
    octaves: int = 16


_STANDARD = ScaleSpace()


def _window(samples: int, sigma: float) -> Array:
    line = np.exp(-0.5 * ((np.arange(samples) - (samples - 1) / 2) / sigma) ** 2)
    return np.outer(line, line).astype(np.float32).ravel()


def _cell_weights() -> Array:
    """Each sample's share in each of the 4 x 4 cells."""
    position = (np.arange(_CELL_SAMPLES) - (_CELL_SAMPLES - 1) / 2) / _CELL_SIDE
    share = np.maximum(0, 1 - np.abs(position[:, None] - (np.arange(4) - 1.5)))
    return (np.kron(share, share) * _window(_CELL_SAMPLES, 2 * _CELL_SIDE)[:, None]).astype(np.float32)


_ANGLE_WINDOW = _window(_ANGLE_SAMPLES, 3.0)
_CELL_WEIGHTS = _cell_weights()


class Sift:
    """The scale space of a uint8 grey picture. `points` are its extrema, `strengths` their contrasts."""

    def __init__(self, grey: Array, space: ScaleSpace = _STANDARD) -> None:
        self._octaves = _gaussian_octaves(grey, space)
        found = [_extrema(octave, np.float32(space.min_contrast)) for octave in self._octaves]
        self._octave_of = np.repeat(np.arange(len(found)), [len(extrema) for extrema in found])
        x, y, layer, self.strengths = np.concatenate(found).T
        #: Rows of x, y, scale and layer, in each one's own octave.
        self._extrema = np.column_stack([x, y, space.sigma * 2 ** (layer / space.layers), layer])
        self.points = (self._extrema[:, :3] * 2.0 ** self._octave_of[:, None]).astype(np.float32)

    def describe(self, chosen: Array, every_angle: bool) -> tuple[Array, Array, Array]:
        """With `every_angle`, a point whose gradients have a second strong direction appears twice."""
        rows, angles, histograms = [], [], []
        for number, octave in enumerate(self._octaves):
            here = chosen[self._octave_of[chosen] == number]
            owner, angle = _angles(octave, self._extrema[here], every_angle)
            rows.append(here[owner])
            angles.append(angle)
            histograms.append(_histograms(octave, self._extrema[rows[-1]], angle))
        return np.concatenate(rows), np.concatenate(angles), _root(np.concatenate(histograms))


def _gaussian_octaves(grey: Array, space: ScaleSpace) -> list[Array]:
    sigmas = space.sigma * 2 ** (np.arange(space.layers + 3) / space.layers)
    steps = np.sqrt(np.diff(sigmas**2))
    base = _blur(grey.astype(np.float32), math.sqrt(space.sigma**2 - 0.5**2))
    octaves: list[Array] = []
    while not octaves or (len(octaves) < space.octaves and min(base.shape) >= _SMALLEST_OCTAVE):
        octave = np.empty((len(sigmas), *base.shape), np.float32)
        octave[0] = base
        for layer, step in enumerate(steps):
            _blur(octave[layer], step, octave[layer + 1])
        octaves.append(octave)
        base = octave[space.layers, ::2, ::2]
    return octaves


def _blur(image: Array, sigma: float, into: Array | None = None) -> Array:
    side = 2 * round(3 * sigma) + 1
    return cv2.GaussianBlur(image, (side, side), sigma, into)


@kernel
def _extrema(octave: Array, min_contrast: np.float32) -> Array:
    """Rows of x, y, layer and contrast, in the octave's own pixels."""
    blurs, height, width = octave.shape
    found = np.empty((height * width // 16 + 1, 4), np.float32)
    peaks = np.zeros(width + -width % 8, np.uint8)
    eights = peaks.view(np.uint64)
    count = 0
    for layer in range(1, blurs - 2):
        for y in range(_BORDER, height - _BORDER):
            _sieve(octave, layer, y, min_contrast, peaks)
            for eight in range(len(eights)):
                if not eights[eight]:
                    continue
                for x in range(max(8 * eight, _BORDER), min(8 * eight + 8, width - _BORDER)):
                    if peaks[x] and count < len(found) and _is_extremum(octave, layer, y, x):
                        count += _refine(octave, layer, y, x, found[count])
    return found[:count]


@kernel
def _sieve(octave: Array, layer: int, y: int, min_contrast: np.float32, peaks: Array) -> None:
    """Mark where a row's difference of Gaussians passes its six nearest neighbours. No branch, for speed."""
    finer, low, high, coarser = (
        octave[layer - 1, y],
        octave[layer, y],
        octave[layer + 1, y],
        octave[layer + 2, y],
    )
    low_above, high_above = octave[layer, y - 1], octave[layer + 1, y - 1]
    low_below, high_below = octave[layer, y + 1], octave[layer + 1, y + 1]
    for x in range(len(low) - 2):
        value = high[x + 1] - low[x + 1]
        left, right = high[x] - low[x], high[x + 2] - low[x + 2]
        above, below = high_above[x + 1] - low_above[x + 1], high_below[x + 1] - low_below[x + 1]
        before, after = low[x + 1] - finer[x + 1], coarser[x + 1] - high[x + 1]
        highest = (value > left) & (value > right) & (value > above) & (value > below)
        lowest = (value < left) & (value < right) & (value < above) & (value < below)
        highest &= (value >= before) & (value >= after) & (value > min_contrast)
        lowest &= (value <= before) & (value <= after) & (value < -min_contrast)
        peaks[x + 1] = highest | lowest


@kernel
def _dog(octave: Array, layer: int, y: int, x: int) -> float:
    difference: float = octave[layer + 1, y, x] - octave[layer, y, x]
    return difference


@kernel
def _is_extremum(octave: Array, layer: int, y: int, x: int) -> bool:
    value = _dog(octave, layer, y, x)
    for dy in range(-1, 2):
        for dx in range(-1, 2):
            for step in range(-1, 2):
                if _dog(octave, layer + step, y + dy, x + dx) * value > value * value:
                    return False
    return True


@kernel
def _refine(octave: Array, layer: int, y: int, x: int, extremum: Array) -> bool:
    """Write the extremum's place between the samples, unless it lies along an edge."""
    near = octave[layer + 1, y - 1 : y + 2, x - 1 : x + 2] - octave[layer, y - 1 : y + 2, x - 1 : x + 2]
    value = near[1, 1]
    dx, dy = (near[1, 2] - near[1, 0]) / 2, (near[2, 1] - near[0, 1]) / 2
    xx, yy = near[1, 2] + near[1, 0] - 2 * value, near[2, 1] + near[0, 1] - 2 * value
    xy = (near[2, 2] - near[2, 0] - near[0, 2] + near[0, 0]) / 4
    determinant = xx * yy - xy * xy
    if (xx + yy) ** 2 * _MAX_CURVATURE_RATIO >= (_MAX_CURVATURE_RATIO + 1) ** 2 * determinant:
        return False
    extremum[0] = x + min(max((xy * dy - yy * dx) / determinant, -1.0), 1.0)
    extremum[1] = y + min(max((xy * dx - xx * dy) / determinant, -1.0), 1.0)
    extremum[2] = layer + _vertex(_dog(octave, layer - 1, y, x), value, _dog(octave, layer + 1, y, x))
    extremum[3] = abs(value)
    return True


@kernel
def _vertex(before: float, peak: float, after: float) -> float:
    """Where the parabola through three even samples peaks, from the middle one."""
    curvature = before + after - 2 * peak
    return 0.0 if curvature == 0 else min(max((before - after) / (2 * curvature), -0.5), 0.5)


def _patch_gradients(octave: Array, extrema: Array, angles: Array, side: int) -> tuple[Array, Array]:
    """Magnitudes and directions (radians, from each angle) on a square of samples about each extremum."""
    dx, dy = _sampled_gradients(octave, extrema, angles, side)
    return cv2.cartToPolar(dx, dy) if len(extrema) else (dx, dy)


@kernel
def _sampled_gradients(octave: Array, extrema: Array, angles: Array, side: int) -> tuple[Array, Array]:
    _, height, width = octave.shape
    dx = np.empty((len(extrema), side * side), np.float32)
    dy = np.empty_like(dx)
    patch = np.empty((side + 2, side + 2), np.float32)
    middle = (side + 1) / 2
    for point in range(len(extrema)):
        image = octave[int(extrema[point, 3] + 0.5)]
        step = _SAMPLE_STEP * extrema[point, 2]
        cos, sin = step * math.cos(angles[point]), step * math.sin(angles[point])
        for v in range(side + 2):
            start_x = extrema[point, 0] - middle * cos - (v - middle) * sin
            start_y = extrema[point, 1] - middle * sin + (v - middle) * cos
            for u in range(side + 2):
                x = min(max(start_x + u * cos, 0.0), width - 1.001)
                y = min(max(start_y + u * sin, 0.0), height - 1.001)
                left, top = np.uint32(x), np.uint32(y)
                upper = image[top, left] + (x - left) * (image[top, left + 1] - image[top, left])
                lower = image[top + 1, left] + (x - left) * (image[top + 1, left + 1] - image[top + 1, left])
                patch[v, u] = upper + (y - top) * (lower - upper)
        for v in range(side):
            for u in range(side):
                dx[point, v * side + u] = patch[v + 1, u + 2] - patch[v + 1, u]
                dy[point, v * side + u] = patch[v + 2, u + 1] - patch[v, u + 1]
    return dx, dy


def _angles(octave: Array, extrema: Array, every_angle: bool) -> tuple[Array, Array]:
    upright = np.zeros(len(extrema), np.float32)
    magnitudes, directions = _patch_gradients(octave, extrema, upright, _ANGLE_SAMPLES)
    peaks = _direction_peaks(magnitudes * _ANGLE_WINDOW, directions)[:, : 1 + every_angle]
    found = np.isfinite(peaks)
    return np.nonzero(found)[0], peaks[found]


@kernel
def _direction_peaks(weights: Array, directions: Array) -> Array:
    """The two strongest directions of each row, with NaN for a missing or weak one."""
    peaks = np.empty((len(weights), 2), np.float32)
    votes = np.empty(_ANGLE_BINS + 8)  # four bins repeat on each side, since directions wrap
    smooth = np.empty(_ANGLE_BINS + 2)
    for point in range(len(weights)):
        votes[:] = 0
        for sample in range(weights.shape[1]):
            nearest = int(directions[point, sample] * (_ANGLE_BINS / math.tau) + 0.5)
            votes[4 + nearest % _ANGLE_BINS] += weights[point, sample]
        for i in range(4):
            votes[i], votes[_ANGLE_BINS + 4 + i] = votes[_ANGLE_BINS + i], votes[4 + i]
        for i in range(_ANGLE_BINS + 2):
            smooth[i] = votes[i] + votes[i + 6] + 3 * (votes[i + 1] + votes[i + 5])
            smooth[i] += 6 * (votes[i + 2] + votes[i + 4]) + 7 * votes[i + 3]
        first, second, first_angle, second_angle = 0.0, 0.0, np.nan, np.nan
        for i in range(_ANGLE_BINS):
            before, peak, after = smooth[i], smooth[i + 1], smooth[i + 2]
            if peak > before and peak >= after and peak > second:
                second, second_angle = peak, (i + _vertex(before, peak, after)) * (math.tau / _ANGLE_BINS)
                if second > first:
                    first, second, first_angle, second_angle = second, first, second_angle, first_angle
        peaks[point, 0] = first_angle
        peaks[point, 1] = second_angle if second >= _SECOND_PEAK * first else np.nan
    return peaks


def _histograms(octave: Array, extrema: Array, angles: Array) -> Array:
    channels = _direction_channels(*_patch_gradients(octave, extrema, angles, _CELL_SAMPLES))
    return np.reshape(channels.reshape(-1, _CELL_SAMPLES**2) @ _CELL_WEIGHTS, (-1, 128))


@kernel
def _direction_channels(magnitudes: Array, directions: Array) -> Array:
    """Share each sample's magnitude between the two nearest of eight directions."""
    points, samples = magnitudes.shape
    channels = np.empty((points, 8, samples), np.float32)
    for point in range(points):
        for channel in range(8):
            for sample in range(samples):
                gap = abs(directions[point, sample] * np.float32(8 / math.tau) - np.float32(channel))
                share = np.float32(1) - min(gap, np.float32(8) - gap)
                channels[point, channel, sample] = magnitudes[point, sample] * max(share, np.float32(0))
    return channels


def _root(histograms: Array) -> Array:
    """Lowe's clipping, then RootSIFT (Arandjelović and Zisserman 2012)."""
    clipped = np.minimum(histograms, 0.2 * np.linalg.norm(histograms, axis=1, keepdims=True))
    return np.asarray(np.sqrt(clipped / np.maximum(clipped.sum(axis=1, keepdims=True), 1e-9)))
