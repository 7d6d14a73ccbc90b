"""SIFT (Lowe 2004), arranged so that only the keypoints that are kept get described.

Gradients are taken from a small patch sampled at the keypoint's own scale and angle, so every keypoint
costs the same.
"""

import math

import cv2
import numpy as np

from edgewise.vision.arrays import Array
from edgewise.vision.compiled import kernel

_LAYERS = 3
_SIGMA = 1.6
_MIN_CONTRAST = 0.6  # grey levels of the difference of Gaussians
_MAX_CURVATURE_RATIO = 12.0
_SMALLEST_OCTAVE = 12
_BORDER = 3
_SAMPLE_STEP = 0.75  # in sigmas
_ANGLE_SAMPLES = 13
_ANGLE_BINS = 36
_SECOND_PEAK = 0.65
_CELL_SAMPLES = 18
_CELL_SIDE = 4  # in samples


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

    def __init__(self, grey: Array) -> None:
        self._octaves = _gaussian_octaves(grey)
        found = [_extrema(octave) for octave in self._octaves]
        self._octave_of = np.repeat(np.arange(len(found)), [len(extrema) for extrema in found])
        self._extrema = np.concatenate(found)
        x, y, layer, self.strengths = self._extrema.T
        local = np.column_stack([x, y, _SIGMA * 2 ** (layer / _LAYERS)])
        self.points = (local * 2.0 ** self._octave_of[:, None]).astype(np.float32)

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


def _gaussian_octaves(grey: Array) -> list[Array]:
    sigmas = _SIGMA * 2 ** (np.arange(_LAYERS + 3) / _LAYERS)
    steps = np.sqrt(np.diff(sigmas**2))
    base = _blur(grey.astype(np.float32), math.sqrt(_SIGMA**2 - 0.5**2))
    octaves: list[Array] = []
    while not octaves or min(base.shape) >= _SMALLEST_OCTAVE:
        octave = np.empty((len(sigmas), *base.shape), np.float32)
        octave[0] = base
        for layer, step in enumerate(steps):
            _blur(octave[layer], step, octave[layer + 1])
        octaves.append(octave)
        base = octave[_LAYERS, ::2, ::2]
    return octaves


def _blur(image: Array, sigma: float, into: Array | None = None) -> Array:
    side = 2 * round(3 * sigma) + 1
    return cv2.GaussianBlur(image, (side, side), sigma, into)


def _extrema(octave: Array) -> Array:
    """Rows of x, y, layer and contrast, in the octave's own pixels."""
    return _refined_extrema(octave[1:] - octave[:-1])


@kernel
def _refined_extrema(dog: Array) -> Array:
    _, height, width = dog.shape
    found = np.empty((height * width // 16 + 1, 4), np.float32)
    peaks = np.zeros(width, np.bool_)
    count = 0
    for layer in range(1, _LAYERS + 1):
        for y in range(_BORDER, height - _BORDER):
            above, row, below = dog[layer, y - 1], dog[layer, y], dog[layer, y + 1]
            for x in range(width - 2):  # no branches, so that this first sieve is vectorized
                value = row[x + 1]
                highest = max(max(row[x], row[x + 2]), max(above[x + 1], below[x + 1]))
                lowest = min(min(row[x], row[x + 2]), min(above[x + 1], below[x + 1]))
                is_peak = (value > highest) & (value > _MIN_CONTRAST)
                peaks[x + 1] = is_peak | ((value < lowest) & (value < -_MIN_CONTRAST))
            for x in range(_BORDER, width - _BORDER):
                if not peaks[x] or count == len(found) or not _is_extremum(dog, layer, y, x):
                    continue
                dx, dy = (row[x + 1] - row[x - 1]) / 2, (below[x] - above[x]) / 2
                xx, yy = row[x + 1] + row[x - 1] - 2 * row[x], below[x] + above[x] - 2 * row[x]
                xy = (below[x + 1] - below[x - 1] - above[x + 1] + above[x - 1]) / 4
                determinant = xx * yy - xy * xy
                if (xx + yy) ** 2 * _MAX_CURVATURE_RATIO >= (_MAX_CURVATURE_RATIO + 1) ** 2 * determinant:
                    continue
                finer, coarser = dog[layer - 1, y, x], dog[layer + 1, y, x]
                found[count, 0] = x + min(max((xy * dy - yy * dx) / determinant, -1.0), 1.0)
                found[count, 1] = y + min(max((xy * dx - xx * dy) / determinant, -1.0), 1.0)
                found[count, 2] = layer + _vertex(finer, row[x], coarser)
                found[count, 3] = abs(row[x])
                count += 1
    return found[:count]


@kernel
def _is_extremum(dog: Array, layer: int, y: int, x: int) -> bool:
    value = dog[layer, y, x]
    for dy in range(-1, 2):
        for dx in range(-1, 2):
            for step in range(-1, 2):
                if dog[layer + step, y + dy, x + dx] * value > value * value:
                    return False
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
        image = octave[int(extrema[point, 2] + 0.5)]
        step = _SAMPLE_STEP * _SIGMA * 2 ** (extrema[point, 2] / _LAYERS)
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
