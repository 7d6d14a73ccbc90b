"""Boxes, as rows of x, y, width and height."""

import numpy as np

from edgewise.vision.arrays import Array


def shared_areas(first: Array, second: Array) -> Array:
    """What each of N boxes has in common with each of M."""
    across, down = (
        np.minimum.outer(first[:, axis] + first[:, axis + 2], second[:, axis] + second[:, axis + 2])
        - np.maximum.outer(first[:, axis], second[:, axis])
        for axis in (0, 1)
    )
    return np.asarray(np.maximum(across, 0) * np.maximum(down, 0))


def overlaps(first: Array, second: Array) -> Array:
    """The intersection over union of each of N boxes with each of M."""
    shared = shared_areas(first, second)
    return np.asarray(
        shared / (np.add.outer(first[:, 2] * first[:, 3], second[:, 2] * second[:, 3]) - shared)
    )


def from_corners(corners: Array) -> Array:
    """The boxes of rows of left, top, right and bottom."""
    return np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]], dtype=float)
