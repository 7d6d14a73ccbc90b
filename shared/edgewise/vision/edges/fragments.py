"""Edge fragments: thin edges, traced into chains and cut at junctions and corners."""

from typing import NamedTuple

import numpy as np

from edgewise.errors import InvalidInputError
from edgewise.vision.arrays import Array
from edgewise.vision.compiled import kernel

#: A corner is measured between the chords to the points this many steps before and after.
_CORNER_REACH = 5


class Fragments(NamedTuple):
    """Chains of neighbouring pixels. Fragment `i` is `points[starts[i]:starts[i + 1]]`."""

    #: int16, N x 2: x and y, in order along each fragment.
    points: Array
    #: int32, F + 1 offsets into `points`.
    starts: Array
    #: float32, F: the mean edge strength along each fragment, in 0..1.
    strength: Array

    @property
    def lengths(self) -> Array:
        """The number of points in each fragment."""
        return np.diff(self.starts)

    def select(self, keep: Array) -> "Fragments":
        """The fragments where the boolean array `keep` is true, in their order."""
        lengths = self.lengths
        starts = np.concatenate([[0], np.cumsum(lengths[keep])]).astype(np.int32)
        return Fragments(self.points[np.repeat(keep, lengths)], starts, self.strength[keep])


def trace_fragments(
    edges: Array,
    threshold: float = 0.1,
    min_length: int = 4,
    corner_degrees: float = 50.0,
    max_fragments: int = 600,
    max_points: int = 30_000,
) -> Fragments:
    """Cut a thin edge map into fragments (Qi et al. 2015, sections 3.1 and 5).

    Args:
        edges: height x width, in 0..1, as from `detect_edges`.
        threshold: weaker pixels are not edges.
        min_length: fragments with fewer points are dropped.
        corner_degrees: a chain is cut where it turns by more than this.
        max_fragments, max_points: past either, the fragments with the least total strength are dropped,
            which bounds the cost of everything that follows.
    """
    if edges.ndim != 2 or max(edges.shape) > np.iinfo(np.int16).max:
        raise InvalidInputError(f"expected an edge map of at most 32,767 pixels a side, not {edges.shape}")
    on = np.zeros((edges.shape[0] + 2, edges.shape[1] + 2), np.bool_)
    np.greater(edges, threshold, out=on[1:-1, 1:-1])
    width = on.shape[1]
    ring = np.array([1, 1 - width, -width, -1 - width, -1, width - 1, width, width + 1])

    pixels = _thin(on.ravel(), np.flatnonzero(on), ring)
    chained, begins = _trace_chains(on.ravel(), pixels, ring)
    y, x = np.divmod(chained - width - 1, width)
    points = np.column_stack([x, y]).astype(np.int16)
    _mark_corners(points, begins, np.cos(np.radians(corner_degrees)))

    starts = np.flatnonzero(begins).astype(np.int32)
    lengths = np.diff(starts)
    mass = np.add.reduceat(edges[y, x], starts[:-1], dtype=np.float32)
    ranked = np.argsort(-mass, kind="stable")
    ranked = ranked[lengths[ranked] >= min_length][:max_fragments]
    keep = np.zeros(len(mass), np.bool_)
    keep[ranked[np.cumsum(lengths[ranked]) <= max_points]] = True
    return Fragments(points, starts, (mass / lengths).astype(np.float32)).select(keep)


@kernel
def _thin(on: Array, pixels: Array, ring: Array) -> Array:
    """Clear the inner pixel of each staircase step, so that only junctions have three neighbours."""
    kept = np.empty_like(pixels)
    count = 0
    for pixel in pixels:
        in_step, branches = False, 0
        for k in range(0, 8, 2):
            side, next_side = on[pixel + ring[k]], on[pixel + ring[(k + 2) % 8]]
            in_step |= side and next_side
            branches += not side and (next_side or on[pixel + ring[k + 1]])  # Yokoi's connectivity number
        on[pixel] = not (in_step and branches == 1)
        kept[count] = pixel
        count += on[pixel]
    return kept[:count]


@kernel
def _trace_chains(on: Array, pixels: Array, ring: Array) -> tuple[Array, Array]:
    """The pixels in chain order, and a flag on each that begins a chain (and one past the last)."""
    degree = np.zeros(len(on), np.uint8)
    for pixel in pixels:
        for step in ring:
            degree[pixel] += on[pixel + step]
    chained = np.empty_like(pixels)
    begins = np.zeros(len(pixels) + 1, np.bool_)
    count = 0
    for closed_loops in (False, True):
        for pixel in pixels:
            if not on[pixel] or degree[pixel] > 2:
                continue
            onward = 0
            for step in ring:
                onward += on[pixel + step] and degree[pixel + step] <= 2
            if onward == 2 and not closed_loops:
                continue
            begins[count] = True
            while on[pixel]:
                on[pixel] = False
                chained[count] = pixel
                count += 1
                for step in ring:
                    if on[pixel + step] and degree[pixel + step] <= 2:
                        pixel += step
                        break
    begins[count] = True
    return chained[:count], begins[: count + 1]


@kernel
def _mark_corners(points: Array, begins: Array, corner_cosine: float) -> None:
    """Begin a new chain at the sharpest point of each run that turns more than a corner does."""
    first, corner, sharpest = 0, -1, corner_cosine
    for stop in range(1, len(begins)):
        if not begins[stop]:
            continue
        for i in range(first + _CORNER_REACH, stop - _CORNER_REACH):
            before, after = i - _CORNER_REACH, i + _CORNER_REACH
            in_x, in_y = points[i, 0] - points[before, 0], points[i, 1] - points[before, 1]
            out_x, out_y = points[after, 0] - points[i, 0], points[after, 1] - points[i, 1]
            cosine = (in_x * out_x + in_y * out_y) / np.sqrt((in_x**2 + in_y**2) * (out_x**2 + out_y**2))
            if cosine < sharpest:
                corner, sharpest = i, cosine
            if corner >= 0 and (cosine >= corner_cosine or after == stop - 1):
                begins[corner] = True
                corner, sharpest = -1, corner_cosine
        first = stop
