"""Integrated Region Matching (Li, Wang and Wiederhold 2000), for regions with any descriptor."""

from collections.abc import Sequence

import numpy as np

from edgewise.errors import InvalidInputError
from edgewise.vision.arrays import Array, end_to_end
from edgewise.vision.compiled import kernel

#: The rank of a region that has no weight left.
_SPENT = 2**31 - 1


def irm_distance(distances: Array, first_weights: Array, second_weights: Array) -> float:
    """The distance between two pictures, from the M x N finite distances between their regions.

    The closest pair of regions spends the smaller of its two remaining weights on its distance, and so on
    until no weight is left. Each picture's weights are taken as shares of their sum.
    """
    if np.shape(distances) != (len(first_weights), len(second_weights)):
        raise InvalidInputError(
            f"expected {len(first_weights)} x {len(second_weights)} distances, but got {np.shape(distances)}"
        )
    return float(irm_distances(np.transpose(distances), first_weights, [second_weights])[0])


def irm_distances(distances: Array, first_weights: Array, others_weights: Sequence[Array]) -> Array:
    """`irm_distance` to several pictures. `distances` has a row for each region of each of them in turn."""
    weights, starts = end_to_end(others_weights)
    supply, demands = np.array(first_weights, np.float64), weights.astype(np.float64)
    return _match_each(np.ascontiguousarray(distances, np.float32), supply, demands, starts)


@kernel
def _match_each(distances: Array, supply: Array, demands: Array, starts: Array) -> Array:
    totals = np.empty(len(starts) - 1)
    for k in range(len(totals)):
        own = slice(starts[k], starts[k + 1])
        totals[k] = _match(distances[own].T.copy(), supply.copy(), demands[own])
    return totals


@kernel
def _match(distances: Array, supply: Array, demand: Array) -> float:
    """Follow nearest neighbours until two regions are each other's nearest, and match those.

    No closer pair can take their weight, so the result is that of going through all pairs in order.
    """
    supply /= supply.sum()
    demand /= demand.sum()
    by_row, by_column = _ranks(distances, supply, demand)
    total = 0.0
    for start in range(len(supply)):
        row = start
        while supply[start] > 0:
            column = _nearest(by_row, row)
            if column < 0:
                return total
            rival = _nearest(by_column, column)
            if rival != row:
                row = rival
                continue
            spent = min(supply[row], demand[column])
            supply[row] -= spent
            demand[column] -= spent
            total += spent * distances[row, column]
            if supply[row] == 0:
                by_column[:, row] = _SPENT
            if demand[column] == 0:
                by_row[:, column] = _SPENT
            row = start
    return total


@kernel
def _ranks(distances: Array, supply: Array, demand: Array) -> tuple[Array, Array]:
    """Integers in the order of the distances, by row and by column. Their minimum vectorizes."""
    rows, columns = distances.shape
    bits = distances.view(np.int32)
    by_row, by_column = np.empty((rows, columns), np.int32), np.empty((columns, rows), np.int32)
    for row in range(rows):
        for column in range(columns):
            size = bits[row, column] & 0x7FFFFFFF
            rank = -size if bits[row, column] < 0 else size
            by_row[row, column] = by_column[column, row] = (
                rank if supply[row] > 0 and demand[column] > 0 else _SPENT
            )
    return by_row, by_column


@kernel
def _nearest(ranks: Array, region: int) -> int:
    """The first of the closest regions that have weight left, or -1."""
    least = _SPENT << 32
    for other in range(ranks.shape[1]):
        least = min(least, ranks[region, other] << 32 | other)
    return -1 if least == _SPENT << 32 else least & 0xFFFFFFFF
