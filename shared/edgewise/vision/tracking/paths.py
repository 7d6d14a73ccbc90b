"""A track's path in few steps, between which its box moves evenly."""

import numpy as np

from edgewise.vision.arrays import Array

MOST_STEPS = 200
#: How far a side of the box may be from where it was seen, as a share of the box's longer side.
_TOLERANCE = 0.06


def simplified(path: list[tuple[float, Array]]) -> list[tuple[float, Array]]:
    """Douglas and Peucker's method, in time. A path that wanders for long is kept more coarsely."""
    times, boxes = np.array([time for time, _ in path]), np.array([box for _, box in path])
    allowed = _TOLERANCE * (boxes[:, 2:] - boxes[:, :2]).max(axis=1)
    kept = np.unique([0, len(path) - 1])
    while len(kept) < MOST_STEPS:
        drawn = np.column_stack([np.interp(times, times[kept], side) for side in boxes[kept].T])
        errors = np.abs(drawn - boxes).max(axis=1) / allowed
        if errors.max() <= 1:
            break
        kept = np.union1d(kept, [errors.argmax()])
    return [path[index] for index in kept]
