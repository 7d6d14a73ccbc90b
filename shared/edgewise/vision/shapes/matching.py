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
#: A padded row, rounded up to a whole number of vectors.
_WIDTH = 24
#: What a cell keeps of its own orientation, and takes of each that is next to it.
_OWN_SHARE, _NEIGHBOUR_SHARE = np.float32(0.7), np.float32(0.15)
#: The share of its blurred surroundings that is taken from each cell, which makes clutter cancel out.
_SURROUND = np.float32(0.4)
_SURROUND_SIGMA = 2.5


def shape_codes(histograms: Array) -> Array:
    """N x `CODE_SIZE` unit vectors: the lowest frequencies, lowest first, so any prefix is a code too."""
    cosines, harmonics, order, gain = _code_basis()
    amplitudes = np.sqrt(histograms[:, 0] + histograms[:, 1])
    spatial = (cosines @ amplitudes @ cosines.T).reshape(-1, ORIENTATIONS, len(cosines) ** 2)
    return unit((harmonics @ spatial).reshape(len(histograms), -1)[:, order] * gain)


def chi_squared_similarities(first: Array, choices: Array, second: Array) -> Array:
    """1 less the χ² distance of each of `second` from its choice of `first`: 0 if they share no bin.

    The histograms are compared in cells of twice the size.
    """
    pooled = np.stack([first[choices], second])
    pooled = pooled.reshape(2, -1, 2, ORIENTATIONS, CELLS // 2, 2, CELLS // 2, 2).sum(axis=(2, 5, 7))
    a, b = pooled / np.maximum(pooled.sum(axis=(2, 3, 4), keepdims=True), 1e-9)
    return np.asarray(2 * np.sum(a * b / np.maximum(a + b, 1e-12), axis=(1, 2, 3)))


def elastic_similarities(first: Array, choices: Array, second: Array) -> Array:
    """The cosine of each of `second` with its choice of `first`, when each part of either may shift."""
    return _elastic_each(np.ascontiguousarray(first), choices, second, _surround_blur(), _part_weights())


@cache
def _surround_blur() -> Array:
    """The matrix that blurs along one axis of the grid. Its rows are padded to a whole number of vectors."""
    blur = _bumps(np.arange(CELLS), _SURROUND_SIGMA)
    return np.pad(blur / blur.sum(axis=1).max(), ((0, 0), (_REACH, _WIDTH - CELLS - _REACH)))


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
def _elastic_each(first: Array, choices: Array, second: Array, blur: Array, part_weights: Array) -> Array:
    templates = [_elastic_template(first[k], blur) for k in range(len(first))]
    similarities = np.empty(len(second))
    for k in range(len(second)):
        similarities[k] = _elastic(templates[choices[k]], _elastic_template(second[k], blur), part_weights)
    return similarities


@kernel
def _elastic_template(histogram: Array, blur: Array) -> Array:
    """A unit vector, in which a line counts for more where it is alone: planes x padded cells."""
    counts = histogram.reshape(2 * ORIENTATIONS, CELLS**2)
    spread = blur.ravel()
    template = np.zeros((len(counts), _PADDED * _WIDTH), np.float32)
    roots, across = np.empty(CELLS**2, np.float32), np.empty(CELLS * _WIDTH, np.float32)
    for plane in range(len(counts)):
        first = plane - plane % ORIENTATIONS
        before, after = first + (plane - 1) % ORIENTATIONS, first + (plane + 1) % ORIENTATIONS
        for cell in range(CELLS**2):
            beside = counts[before, cell] + counts[after, cell]
            roots[cell] = np.sqrt(_OWN_SHARE * counts[plane, cell] + _NEIGHBOUR_SHARE * beside)
        for row in range(CELLS):
            for column in range(_WIDTH):
                total = np.float32(0)
                for other in range(CELLS):
                    total += roots[row * CELLS + other] * spread[other * _WIDTH + column]
                across[row * _WIDTH + column] = total
        for row in range(CELLS):
            line = template[plane, (row + _REACH) * _WIDTH :]
            for column in range(_WIDTH):
                total = np.float32(0)
                for other in range(CELLS):
                    total += blur[row, _REACH + other] * across[other * _WIDTH + column]
                line[column] = -_SURROUND * total
            for column in range(CELLS):
                line[_REACH + column] += roots[row * CELLS + column]
    values, power = template.ravel(), np.float32(0)
    for place in range(len(values)):
        power += values[place] * values[place]
    scale = np.float32(1 / max(np.sqrt(power), 1e-12))
    for place in range(len(values)):
        values[place] *= scale
    return template


@kernel
def _elastic(first: Array, second: Array, part_weights: Array) -> float:
    begin = _REACH * _WIDTH + _REACH
    size = (CELLS - 1) * _WIDTH + CELLS
    agreement = np.zeros(CELLS * _WIDTH, np.float32)
    rows = np.empty(_WIDTH, np.float32)
    best = np.full((2, _PARTS, _PARTS), -1.0, np.float32)
    still = first.ravel()[begin:]
    for dy in range(-_REACH, _REACH + 1):
        for dx in range(-_REACH, _REACH + 1):
            shifted = second.ravel()[begin + dy * _WIDTH + dx :]
            for cell in range(size):
                total = np.float32(0)
                for plane in range(2 * ORIENTATIONS):
                    total += still[plane * _PADDED * _WIDTH + cell] * shifted[plane * _PADDED * _WIDTH + cell]
                agreement[cell] = total
            keep = np.float32(1 - _SHIFT_COST * np.sqrt(dx * dx + dy * dy))
            # The parts of `first` stand still over its cells; those of `second` move with the shift.
            for side in range(2):
                for part_row in range(_PARTS):
                    down = part_weights[part_row, 2 * _REACH + side * dy :]
                    for column in range(_WIDTH):
                        total = np.float32(0)
                        for row in range(CELLS):
                            total += down[row] * agreement[row * _WIDTH + column]
                        rows[column] = total
                    for part_column in range(_PARTS):
                        across, fit = part_weights[part_column, 2 * _REACH + side * dx :], np.float32(0)
                        for column in range(CELLS):
                            fit += across[column] * rows[column]
                        best[side, part_row, part_column] = max(best[side, part_row, part_column], keep * fit)
    return float(best.sum() / 2)
