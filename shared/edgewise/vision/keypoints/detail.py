"""The fine keypoints of a large picture, and the places among them where a query may lie.

Points are complex numbers here, in units of their picture's longer side.
"""

import math
from typing import NamedTuple

import numpy as np

from edgewise.vision.arrays import Array
from edgewise.vision.compiled import kernel
from edgewise.vision.keypoints.detection import ranks_in_cells
from edgewise.vision.keypoints.geometry import Landmarks, mutual_matches, pack_places, unpack_places
from edgewise.vision.keypoints.sift import ScaleSpace, Sift
from edgewise.vision.keypoints.words import Vocabulary, fine_words, signatures

#: The picture comes at half its size, so these are points of two pixels and more. Faint ones
#: would take the room of those that match better.
_SCALE_SPACE = ScaleSpace(sigma=1.0, layers=2, min_contrast=4.0, octaves=3)
#: A tile's scale space fits the processor's cache. The margin holds most of what its outer points look at.
_TILE, _MARGIN = 512, 12
#: Each cell of this many pixels each way keeps its best few points: sky costs nothing, and foliage no more
#: than a face does.
_CELL, _POINTS_IN_CELL = 64, 5
MAX_POINTS = 4000
#: Below 0 for fine points, since more of those fit inside a small thing.
_SCALE_PREFERENCE = -0.3
WORD_BITS = 18
#: The bits of x, y, scale, angle and word in a code.
_FIELDS = np.array([13, 13, 8, 8, WORD_BITS], np.uint64)
_SHIFTS = np.cumsum(_FIELDS) - _FIELDS
_PLACE_STEPS = 2 ** int(_FIELDS[0])
#: Scales are packed as if the picture were this many times smaller, which brings the finest into range.
_SCALE_BOOST = 4
_HYPOTHESES = 64
_SLACK = 0.2  # how far a single match's prediction may be off, for each unit of distance from it
_PLACE_ERROR = 0.03  # of the query's size
_MAX_TURN_ERROR = 0.45
#: Most things are seen about upright, and chance matches at any angle: below this cosine a match counts less.
_UPRIGHT, _TURNED_WEIGHT = 0.8, 0.75


class Detail(NamedTuple):
    """Keypoints in 24 bytes each."""

    #: uint64: each one's place, scale, angle and visual word.
    codes: Array
    #: uint64, 2 x N.
    signatures: Array

    @classmethod
    def none(cls) -> "Detail":
        return cls(np.zeros(0, np.uint64), np.zeros((2, 0), np.uint64))

    def words(self) -> Array:
        return np.asarray(self.codes >> _SHIFTS[-1], np.uint32)

    def places(self) -> Array:
        """N x 4: x, y, scale and angle."""
        fields = (self.codes[:, None] >> _SHIFTS[:4]) & ((1 << _FIELDS[:4]) - 1)
        return np.asarray(unpack_places(fields, _PLACE_STEPS) / (1, 1, _SCALE_BOOST, 1))


class Place(NamedTuple):
    """Where a query may lie: its point `p` would be at `turn * p + shift`."""

    #: About the number of matches that agree.
    support: float
    turn: complex
    shift: complex


def find_detail(grey: Array, vocabulary: Vocabulary) -> Detail:
    """Describe a uint8 grey picture, with points in proportion to how much of it shows anything."""
    height, width = grey.shape
    tiles = [
        _tile_points(grey, x, y, vocabulary) for y in range(0, height, _TILE) for x in range(0, width, _TILE)
    ]
    merits, places, words, bits = (np.concatenate(parts) for parts in zip(*tiles, strict=True))
    kept = np.sort(np.argsort(-merits, kind="stable")[:MAX_POINTS])
    packed = pack_places(places[kept] * (1, 1, _SCALE_BOOST, 1), max(height, width), _PLACE_STEPS)
    fields = np.column_stack([packed, words[kept]]).astype(np.uint64)
    return Detail((fields << _SHIFTS).sum(axis=1), np.ascontiguousarray(bits[kept].T))


def _tile_points(grey: Array, x: int, y: int, vocabulary: Vocabulary) -> tuple[Array, Array, Array, Array]:
    """The merits, places, words and signatures of the points that are kept in the tile at `x`, `y`."""
    left, top = max(x - _MARGIN, 0), max(y - _MARGIN, 0)
    sift = Sift(grey[top : y + _TILE + _MARGIN, left : x + _TILE + _MARGIN], _SCALE_SPACE)
    points = np.add(sift.points, (left + 0.5, top + 0.5, 0))
    own = np.flatnonzero((points[:, :2] // _TILE == (x // _TILE, y // _TILE)).all(axis=1))
    strengths = sift.strengths * points[:, 2] ** _SCALE_PREFERENCE
    ranks = np.full(len(points), np.inf)
    ranks[own] = ranks_in_cells(points[own], strengths[own], _CELL)
    rows, angles, descriptors = sift.describe(np.flatnonzero(ranks < _POINTS_IN_CELL), False)
    return (
        strengths[rows] / (1 + ranks[rows]),
        np.column_stack([points[rows], angles]),
        fine_words(descriptors, vocabulary),
        signatures(descriptors, vocabulary).T,
    )


def likely_places(query: Landmarks, detail: Detail, count: int) -> list[Place]:
    """Up to `count` places that share no match, best first. Even one match gives a place."""
    bits, ours, theirs = mutual_matches(query.signatures, detail.signatures).T
    a, b = unpack_places(query.places[ours]), Detail(detail.codes[theirs], detail.signatures).places()
    sources, targets = a[:, 0] + 1j * a[:, 1], b[:, 0] + 1j * b[:, 1]
    turns = b[:, 2] / a[:, 2] * np.exp(1j * (b[:, 3] - a[:, 3]))
    agreeing, weights = _agreeing(sources, targets, turns), np.minimum((42 - bits) / 24, 1)
    weights *= np.where(turns.real > _UPRIGHT * np.abs(turns), 1, _TURNED_WEIGHT)
    places: list[Place] = []
    while len(places) < count and (supports := agreeing @ weights).any():
        chosen = agreeing[supports.argmax()] * weights
        places.append(Place(float(supports.max()), *_similarity(sources, targets, turns, chosen)))
        weights = weights - chosen
    return places


@kernel
def _agreeing(sources: Array, targets: Array, turns: Array) -> Array:
    """For each of the best matches, 1 for the matches that lie where it predicts."""
    agreeing = np.zeros((min(len(turns), _HYPOTHESES), len(turns)))
    for k in range(len(agreeing)):
        size = abs(turns[k])
        for m in range(len(turns)):
            miss = targets[k] + turns[k] * (sources[m] - sources[k]) - targets[m]
            if abs(miss.real) + abs(miss.imag) < size:
                near = abs(miss) <= size * math.hypot(_SLACK * abs(sources[m] - sources[k]), _PLACE_ERROR)
                agreeing[k, m] = near and abs(turns[m] - turns[k]) <= _MAX_TURN_ERROR * size
    return agreeing


def _similarity(sources: Array, targets: Array, turns: Array, weights: Array) -> tuple[complex, complex]:
    """The turn and shift of least squares. The points' own turns count too, so that one match is enough."""
    source, target, own_turn = np.array([sources, targets, turns]) @ weights / weights.sum()
    trust, spread = 0.05**2 * weights.sum(), sources - source
    turn = (weights @ ((targets - target) * spread.conj()) + trust * own_turn) / (
        weights @ np.abs(spread) ** 2 + trust
    )
    return complex(turn), complex(target - turn * source)
