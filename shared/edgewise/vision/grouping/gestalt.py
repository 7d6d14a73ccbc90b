"""The edge graph: which curves are neighbours, and what the Gestalt cues say of each pair."""

from typing import NamedTuple

import numpy as np

from edgewise.vision.arrays import Array
from edgewise.vision.compiled import kernel

#: The cue that each column of `Links.measures` speaks for.
MEASURED_CUES = ("proximity", "proximity", "continuity", "continuity", "similarity")
#: The cues that grouping can be run with. "both" is the paper's pair.
CUE_SETS = {
    "all": ("proximity", "continuity", "similarity"),
    "both": ("proximity", "continuity"),
    "proximity": ("proximity",),
    "continuity": ("continuity",),
}

_SAMPLES = 8
# Distances are fractions of the diagonal of all the curves, so that one ranker fits any size.
_TOUCHING = 0.02
_JOINT_REACH = 0.04
_SHORT = 0.03


class Links(NamedTuple):
    #: int32, M x 2: the two curves, lower index first.
    pairs: Array
    #: float32, M x 5: see `_measure`.
    measures: Array
    #: float32, M: the Hausdorff distance, padded so that it can be inverted.
    hausdorff: Array


def link_curves(points: Array, starts: Array, neighbours: int) -> Links:
    """Link each curve `points[starts[i]:starts[i + 1]]` to its nearest ones (Qi et al. 2015, section 3.1)."""
    xy = np.ascontiguousarray(points.T, np.float32)
    xy -= xy.min(axis=1, keepdims=True)
    xy /= np.hypot(*xy.max(axis=1)) or 1
    samples, lengths = _resample(xy, starts.astype(np.int32))
    middles = np.ascontiguousarray(samples.mean(axis=2).T)
    pairs = _nearest_pairs(middles, min(neighbours, len(lengths) - 1))
    return Links(pairs, *_measure(samples, lengths, pairs))


@kernel
def _resample(xy: Array, starts: Array) -> tuple[Array, Array]:
    """Evenly spaced samples of each curve (curves x 2 x samples), and its length."""
    samples = np.empty((len(starts) - 1, 2, _SAMPLES), np.float32)
    lengths = np.empty(len(starts) - 1, np.float32)
    arc = np.zeros(xy.shape[1], np.float32)
    for curve in range(len(lengths)):
        at, last = starts[curve], starts[curve + 1] - 1
        for i in range(at, last):
            arc[i + 1] = arc[i] + np.sqrt((xy[0, i + 1] - xy[0, i]) ** 2 + (xy[1, i + 1] - xy[1, i]) ** 2)
        lengths[curve] = arc[last]
        for k in range(_SAMPLES):
            wanted = arc[last] * k / (_SAMPLES - 1)
            while at + 1 < last and arc[at + 1] < wanted:
                at += 1
            to = min(at + 1, last)
            share = (wanted - arc[at]) / max(arc[to] - arc[at], 1e-9)
            for axis in range(2):
                samples[curve, axis, k] = xy[axis, at] + share * (xy[axis, to] - xy[axis, at])
    return samples, lengths


@kernel
def _nearest_pairs(middles: Array, neighbours: int) -> Array:
    """The pairs in which either curve is among the other's nearest."""
    count = middles.shape[1]
    nearest = np.zeros((count, neighbours + 1), np.int32)
    reach = np.full((count, neighbours + 1), np.inf, np.float32)
    for i in range(count):
        # Curves that are close in the list are close in the picture too, so few later ones displace them.
        for step in range(1, count):
            j = i + (step + 1) // 2 if step % 2 else i - step // 2
            j += count if j < 0 else -count if j >= count else 0
            distance = (middles[0, i] - middles[0, j]) ** 2 + (middles[1, i] - middles[1, j]) ** 2
            k = neighbours
            while k and distance < reach[i, k - 1]:
                reach[i, k], nearest[i, k] = reach[i, k - 1], nearest[i, k - 1]
                k -= 1
            reach[i, k], nearest[i, k] = distance, j
    pairs = np.empty((count * neighbours, 2), np.int32)
    found = 0
    for i in range(count):
        for j in nearest[i, :neighbours]:
            mutual = False
            for k in range(neighbours):
                mutual |= nearest[j, k] == i
            pairs[found, 0], pairs[found, 1] = min(i, j), max(i, j)
            found += i < j or not mutual
    return pairs[:found]


@kernel
def _measure(samples: Array, lengths: Array, pairs: Array) -> tuple[Array, Array]:
    """For each pair: two measures of proximity, two of continuity and one of similarity."""
    last = _SAMPLES - 1
    # 1 for a straight curve and 0 for a closed one, which nothing can continue.
    openness = np.empty_like(lengths)
    outward = np.empty((len(lengths), 2, 2), np.float32)
    for i in range(len(lengths)):
        x, y = samples[i, 0], samples[i, 1]
        openness[i] = np.hypot(x[last] - x[0], y[last] - y[0]) / (lengths[i] + 1e-3)
        for end, (tip, inner) in enumerate(((0, 1), (last, last - 1))):
            norm = np.hypot(x[tip] - x[inner], y[tip] - y[inner]) + 1e-9
            outward[i, end, 0], outward[i, end, 1] = (x[tip] - x[inner]) / norm, (y[tip] - y[inner]) / norm

    measures = np.empty((len(pairs), len(MEASURED_CUES)), np.float32)
    hausdorff = np.empty(len(pairs), np.float32)
    squared = np.empty((_SAMPLES, _SAMPLES), np.float32)
    for link in range(len(pairs)):
        i, j = pairs[link, 0], pairs[link, 1]
        for a in range(_SAMPLES):
            for b in range(_SAMPLES):
                dx, dy = samples[i, 0, a] - samples[j, 0, b], samples[i, 1, a] - samples[j, 1, b]
                squared[a, b] = dx * dx + dy * dy
        closest = farthest = squared[0, 0]
        for a in range(_SAMPLES):
            from_i, from_j = squared[a, 0], squared[0, a]
            for b in range(1, _SAMPLES):
                from_i, from_j = min(from_i, squared[a, b]), min(from_j, squared[b, a])
            closest, farthest = min(closest, from_i), max(from_i, from_j, farthest if a else from_i)
        end_i = end_j = 0
        for a, b in ((0, 1), (1, 0), (1, 1)):
            if squared[a * last, b * last] < squared[end_i * last, end_j * last]:
                end_i, end_j = a, b
        joint = np.exp(-np.sqrt(squared[end_i * last, end_j * last]) / _JOINT_REACH)
        joint *= min(openness[i], openness[j])
        facing = outward[i, end_i, 0] * outward[j, end_j, 0] + outward[i, end_i, 1] * outward[j, end_j, 1]
        size_ratio = (min(lengths[i], lengths[j]) + _SHORT) / (max(lengths[i], lengths[j]) + _SHORT)
        hausdorff[link] = np.sqrt(farthest) + _TOUCHING
        measures[link, 0] = -np.log(hausdorff[link])
        measures[link, 1] = -np.log(np.sqrt(closest) + _TOUCHING)
        measures[link, 2] = joint
        measures[link, 3] = -joint * facing
        measures[link, 4] = size_ratio**2 * np.exp(-3 * abs(openness[i] - openness[j]))
    return measures, hausdorff
