"""Matching keypoints by their signatures, and finding the affine map that most matches agree on.

One match already fixes a shift, a turn and a scale, so the best matches are tried one by one (Philbin and
others 2007) and nothing is left to chance. Points are complex numbers here.
"""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edgewise.vision.arrays import Array, end_to_end
from edgewise.vision.bits import bits_set
from edgewise.vision.compiled import kernel

_STEPS_PER_OCTAVE = 24
_FINEST_SCALE = 2.0**-11
_MAX_BITS = 38
_HYPOTHESES = 24
_SLACK = 0.25  # how far a single match's prediction may be off, for each unit of distance from it
_TOLERANCE = 0.03  # how far the fitted map may be off, as a part of the matched area's longer side
_PLACE_ERROR = 1.5 / 256
_MAX_TURN_ERROR = 0.5
_LUCKY_SHARE = 0.02  # of stray matches: text and brickwork have so many that some agree by chance


class Landmarks(NamedTuple):
    """Keypoints in 20 bytes each."""

    #: uint8, N x 4: x and y in 256ths of the picture's longer side, log scale, and angle in 256ths of a turn.
    places: Array
    #: uint64, 2 x N.
    signatures: Array


class Alignment(NamedTuple):
    #: The agreeing matches, each counted by how alike its two keypoints look (at most 1), less luck's share.
    support: float
    #: 2 x 3: takes the query's points to the other picture's, each in units of its picture's longer side.
    affine: Array


def pack_places(places: Array, side: float, steps: int = 256) -> Array:
    """`Keypoints.places` of a picture whose longer side is `side`, as `Landmarks.places`.

    x and y count `steps` to that side.
    """
    packed = np.empty(places.shape)
    packed[:, :2] = np.floor(places[:, :2] * (steps / side))
    packed[:, 2] = np.rint(np.log2(places[:, 2] / side / _FINEST_SCALE) * _STEPS_PER_OCTAVE)
    packed[:, 3] = np.rint(places[:, 3] * (256 / math.tau)) % 256
    return np.clip(packed, 0, (steps - 1, steps - 1, 255, 255)).astype(np.min_scalar_type(steps - 1))


def unpack_places(packed: Array, steps: int = 256) -> Array:
    """The reverse of `pack_places`, in units of the longer side."""
    places = np.add(packed, (0.5, 0.5, 0, 0)) * (1 / steps, 1 / steps, 1 / _STEPS_PER_OCTAVE, math.tau / 256)
    places[:, 2] = _FINEST_SCALE * np.exp2(places[:, 2])
    return np.asarray(places)


def align(query: Landmarks, others: Sequence[Landmarks], importance: Array | None = None) -> list[Alignment]:
    """For each of `others`, the map from `query` that has most support. That is 0 where nothing matches.

    `importance` (float64, 0..1) scales each query keypoint's part in the support.
    """
    importance = np.ones(len(query.places)) if importance is None else importance
    places, starts = end_to_end([other.places for other in others])
    signatures = np.hstack([other.signatures for other in others])
    supports, affines = _align_each(*query, importance, places, signatures, starts)
    return list(map(Alignment, supports.tolist(), affines))


@kernel
def _align_each(
    query_places: Array,
    query_signatures: Array,
    importance: Array,
    places: Array,
    signatures: Array,
    starts: Array,
) -> tuple[Array, Array]:
    supports, affines = np.empty(len(starts) - 1), np.empty((len(starts) - 1, 6))
    for k in range(len(supports)):
        pairs = mutual_matches(query_signatures, signatures[:, starts[k] : starts[k + 1]].copy())
        supports[k], affine = _consensus(pairs, query_places, places[starts[k] : starts[k + 1]], importance)
        for place, value in enumerate(affine.flat):
            affines[k, place] = value
    return supports, affines.reshape(-1, 2, 3)


@kernel
def mutual_matches(query: Array, other: Array) -> Array:
    """Rows of differing bits, query keypoint and other keypoint; best first, and no keypoint twice."""
    # Distance and index share one integer, so that a plain minimum finds both.
    nothing = (_MAX_BITS + 1) << 16
    claims = np.full(query.shape[1], nothing)
    for j in range(other.shape[1]):
        low, high, nearest = other[0, j], other[1, j], nothing
        for i in range(query.shape[1]):
            nearest = min(nearest, (bits_set(query[0, i] ^ low) + bits_set(query[1, i] ^ high)) << 16 | i)
        if nearest < nothing:
            claims[nearest & 0xFFFF] = min(claims[nearest & 0xFFFF], nearest & ~0xFFFF | j)
    pairs = np.empty((len(claims), 3), np.int64)
    count = 0
    for bits in range(_MAX_BITS + 1):
        for i in range(len(claims)):
            if claims[i] >> 16 == bits:
                pairs[count, 0], pairs[count, 1], pairs[count, 2] = bits, i, claims[i] & 0xFFFF
                count += 1
    return pairs[:count]


@kernel
def _consensus(pairs: Array, query: Array, other: Array, importance: Array) -> tuple[float, Array]:
    count = len(pairs)
    sources = np.empty(count, np.complex128)
    targets, turns = np.empty_like(sources), np.empty_like(sources)
    likeness = np.empty(count)
    for k in range(count):
        a, b = query[pairs[k, 1]], other[pairs[k, 2]]
        sources[k], targets[k] = complex(a[0] + 0.5, a[1] + 0.5) / 256, complex(b[0] + 0.5, b[1] + 0.5) / 256
        growth = 2 ** ((float(b[2]) - float(a[2])) / _STEPS_PER_OCTAVE)
        turns[k] = cmath.rect(growth, (float(b[3]) - float(a[3])) * math.tau / 256)
        likeness[k] = importance[pairs[k, 1]] * min(1.0, (_MAX_BITS + 4 - pairs[k, 0]) / 24)

    weights, trial, support = np.zeros(count), np.zeros(count), 0.0
    for k in range(min(count, _HYPOTHESES)):
        total = 0.0
        for m in range(count):
            reach = turns[k] * (sources[m] - sources[k])
            near = (
                _square(targets[k] + reach - targets[m])
                <= _SLACK**2 * _square(reach) + (2 * _PLACE_ERROR) ** 2
            )
            trial[m] = likeness[m] if near and _same_turn(turns[m], turns[k]) else 0.0
            total += trial[m]
        if total > support:
            weights, trial, support = trial, weights, total

    turn, shear, shift = 0j, 0j, 0j
    for looseness in (3.0, 1.5, 1.0):
        if support == 0:
            break
        turn, shear, shift = _fit(sources, targets, turns, weights)
        tolerance = looseness * (_TOLERANCE * min(abs(turn), 1.0) + _PLACE_ERROR)
        support = 0.0
        for m in range(count):
            error = turn * sources[m] + shear * sources[m].conjugate() + shift - targets[m]
            weights[m] = likeness[m] if _square(error) <= tolerance**2 and _same_turn(turns[m], turn) else 0.0
            support += weights[m]
    support = max(support - _LUCKY_SHARE * (likeness.sum() - support), 0.0)
    across, down = turn + shear, 1j * (turn - shear)
    return support, np.array(((across.real, down.real, shift.real), (across.imag, down.imag, shift.imag)))


@kernel
def _fit(sources: Array, targets: Array, turns: Array, weights: Array) -> tuple[complex, complex, complex]:
    """Least squares for target = turn * source + shear * conjugate(source) + shift.

    The keypoints' own turns count as observations, and shear is damped, so that even one match gives a map.
    """
    total, source, target, own_turn = 0.0, 0j, 0j, 0j
    for m in range(len(weights)):
        total += weights[m]
        source += weights[m] * sources[m]
        target += weights[m] * targets[m]
        own_turn += weights[m] * turns[m]
    source, target = source / total, target / total
    trust, damping = 0.05**2, 0.25**2
    spread, skew, along, against = trust * total, 0j, trust * own_turn, 0j
    for m in range(len(weights)):
        s, t = sources[m] - source, targets[m] - target
        spread += weights[m] * _square(s)
        skew += weights[m] * s * s
        along += weights[m] * t * s.conjugate()
        against += weights[m] * t * s
    determinant = spread * (spread + damping) - _square(skew)
    turn = (along * (spread + damping) - against * skew.conjugate()) / determinant
    shear = (against * spread - along * skew) / determinant
    return turn, shear, target - turn * source - shear * source.conjugate()


@kernel
def _same_turn(a: complex, b: complex) -> bool:
    return _square(a - b) ** 2 <= _MAX_TURN_ERROR**4 * _square(a) * _square(b)


@kernel
def _square(z: complex) -> float:
    return z.real * z.real + z.imag * z.imag
