"""A drawing as strokes, and its segmentation into parts (Qi et al. 2015, section 6)."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from edgewise.errors import InvalidInputError, LimitError
from edgewise.vision.arrays import Array
from edgewise.vision.grouping.groups import group_curves

MAX_STROKES = 10_000
MAX_POINTS = 1_000_000
STROKE_NEIGHBOURS = 16


def group_strokes(
    strokes: Iterable[ArrayLike],
    cues: str = "all",
    ranker: Mapping[str, Array] | None = None,
    seed: int | None = None,
) -> Array:
    """An int32 label for each stroke, counted from 0: the strokes of one part share a label.

    Args:
        strokes: each N x 2, x and y in any unit.
        cues, ranker, seed: as for `grouping.group_curves`.
    """
    return group_curves(*join_strokes(checked_strokes(strokes)), cues, ranker, STROKE_NEIGHBOURS, seed)


def checked_strokes(strokes: Iterable[ArrayLike]) -> list[Array]:
    """Return the strokes as float64 arrays, or say what is wrong with them."""
    checked: list[Array] = []
    points = 0
    for number, stroke in enumerate(strokes):
        try:
            array = np.asarray(stroke, np.float64)
        except (TypeError, ValueError, OverflowError):
            raise InvalidInputError(f"stroke {number} is not a list of x, y points") from None
        if array.ndim != 2 or array.shape[1] != 2 or not len(array):
            raise InvalidInputError(f"stroke {number} should be N x 2 points, but has shape {array.shape}")
        if not (np.abs(array) < 1e30).all():
            raise InvalidInputError(f"stroke {number} has a coordinate that is not finite, or is past 1e30")
        points += len(array)
        if number >= MAX_STROKES or points > MAX_POINTS:
            raise LimitError(f"a drawing may have {MAX_STROKES:,} strokes and {MAX_POINTS:,} points at most")
        checked.append(array)
    return checked


def join_strokes(strokes: list[Array]) -> tuple[Array, Array]:
    """All points, moved and scaled into the unit square, and where each stroke starts among them."""
    starts = np.cumsum([0, *map(len, strokes)])
    if not strokes:
        return np.empty((0, 2)), starts
    points = np.concatenate(strokes)
    points -= points.min(axis=0)
    return points / (points.max() or 1), starts
