"""Three ways to compare the histograms of `vision.hog`: short codes, χ², and parts that may shift."""

from functools import cache

import numpy as np

from edgewise.vision.arrays import Array
from edgewise.vision.compiled import kernel
from edgewise.vision.shapes.hog import CELLS, ORIENTATIONS
from edgewise.vision.vectors import unit

CODE_SIZE = 128

_PARTS = 4
_PART_SIGMA = 2.0
#: How many cells a part may move, and the share of its score that each cell costs.
_REACH = 2
_SHIFT_COST = 0.015
_PADDED = CELLS + 2 * _REACH
#: The share of its blurred surroundings that is taken from each cell, which makes clutter cancel out.
_SURROUND = 0.4
_SURROUND_SIGMA = 2.5


def shape_codes(histograms: Array) -> Array:
    """N x `CODE_SIZE` unit vectors: the lowest frequencies, lowest first, so any prefix is a code too."""
    cosines, harmonics, order, gain = _code_basis()
    amplitudes = np.sqrt(histograms[:, 0] + histograms[:, 1])
    spatial = (cosines @ amplitudes @ cosines.T).reshape(-1, ORIENTATIONS, len(cosines) ** 2)
    return unit((harmonics @ spatial).reshape(len(histograms), -1)[:, order] * gain)


def chi_squared_similarity(first: Array, second: Array) -> float:
    """1 less the χ² distance of two histograms, in cells of twice the size: 0 if they share no bin."""
    pooled = (
        np.stack([first, second])
        .reshape(2, 2, ORIENTATIONS, CELLS // 2, 2, CELLS // 2, 2)
        .sum(axis=(1, 4, 6))
    )
    a, b = pooled / np.maximum(pooled.sum(axis=(1, 2, 3), keepdims=True), 1e-9)
    return float(2 * np.sum(a * b / np.maximum(a + b, 1e-12)))


def elastic_templates(histograms: Array) -> Array:
    """What `elastic_similarity` compares: unit vectors, in which a line counts for more where it is alone."""
    mixing, blur = _smoothing()
    planes = np.sqrt(mixing @ histograms.reshape(-1, ORIENTATIONS, CELLS**2)).reshape(-1, CELLS, CELLS)
    planes -= _SURROUND * blur @ (planes.reshape(-1, CELLS) @ blur).reshape(planes.shape)
    templates = np.zeros((len(histograms), 2 * ORIENTATIONS, _PADDED, _PADDED), np.float32)
    inner = templates[..., _REACH:-_REACH, _REACH:-_REACH]
    inner[:] = unit(planes.reshape(-1, 2 * ORIENTATIONS * CELLS**2)).reshape(inner.shape)
    return templates


def elastic_similarity(first: Array, second: Array) -> float:
    """The cosine of two templates, when each part of either may shift to where it fits the other best."""
    flat = (2 * ORIENTATIONS, _PADDED**2)
    return _elastic(first.reshape(flat), second.reshape(flat), _part_weights())


@cache
def _smoothing() -> tuple[Array, Array]:
    """Matrices that mix neighbouring orientations, and that blur along one axis of the grid."""
    same = np.eye(ORIENTATIONS, dtype=np.float32)
    blur = _bumps(np.arange(CELLS), _SURROUND_SIGMA)
    return 0.7 * same + 0.15 * (np.roll(same, 1, 0) + np.roll(same, -1, 0)), blur / blur.sum(axis=1).max()


def _bumps(centres: Array, sigma: float) -> Array:
    return np.asarray(np.exp(-(((centres[:, None] - np.arange(CELLS)) / sigma) ** 2) / 2), np.float32)


@cache
def _part_weights() -> Array:
    """Parts x padded cells, along one axis. The parts overlap, and share out every cell."""
    bumps = _bumps(np.linspace(1, CELLS - 2, _PARTS), _PART_SIGMA)
    return np.pad(bumps / bumps.sum(axis=0), ((0, 0), (2 * _REACH, 2 * _REACH)))


@cache
def _code_basis() -> tuple[Array, Array, Array, Array]:
    """Cosines along the grid, waves around the orientations, and which products to keep at what gain."""
    frequency = np.arange(8)
    cosines = unit(np.cos(np.pi * frequency[:, None] * (np.arange(CELLS) + 0.5) / CELLS))
    harmonic = np.array([0, 1, 1, 2, 2, 3, 3])
    phase = np.array([0, 0, 1, 0, 1, 0, 1]) * np.pi / 2
    harmonics = unit(
        np.cos(2 * np.pi * harmonic[:, None] * np.arange(ORIENTATIONS) / ORIENTATIONS - phase[:, None])
    )
    fineness = ((1.6 * harmonic[:, None, None]) ** 2 + frequency[:, None] ** 2 + frequency**2).ravel()
    order = np.argsort(fineness, kind="stable")[:CODE_SIZE]
    # Every shape is strong in the lowest frequencies, which therefore say the least.
    gain = (1 + fineness[order]) ** 0.2
    gain[0] = 0.3
    return cosines, harmonics, order, gain.astype(np.float32)


@kernel
def _elastic(first: Array, second: Array, part_weights: Array) -> float:
    begin = _REACH * _PADDED + _REACH
    size = _PADDED**2 - 2 * begin
    agreement = np.zeros(CELLS * _PADDED, np.float32)
    rows = np.empty(CELLS, np.float32)
    best = np.full((2, _PARTS, _PARTS), -1.0)
    for dy in range(-_REACH, _REACH + 1):
        for dx in range(-_REACH, _REACH + 1):
            agreement[:] = 0
            for plane in range(len(first)):
                still, shifted = first[plane, begin:], second[plane, begin + dy * _PADDED + dx :]
                for i in range(size):
                    agreement[i] += still[i] * shifted[i]
            keep = 1 - _SHIFT_COST * np.sqrt(dx * dx + dy * dy)
            # The parts of `first` stand still over its cells; those of `second` move with the shift.
            for side in range(2):
                down, across = (
                    part_weights[:, 2 * _REACH + side * dy :],
                    part_weights[:, 2 * _REACH + side * dx :],
                )
                for part_row in range(_PARTS):
                    rows[:] = 0
                    for r in range(CELLS):
                        line, share = agreement[r * _PADDED :], down[part_row, r]
                        for c in range(CELLS):
                            rows[c] += share * line[c]
                    for part_column in range(_PARTS):
                        fit = np.float32(0)
                        for c in range(CELLS):
                            fit += across[part_column, c] * rows[c]
                        best[side, part_row, part_column] = max(best[side, part_row, part_column], keep * fit)
    return float(best.sum() / 2)
