"""Boxes, as rows of x, y, width and height."""

import numpy as np

from edgewise.vision.arrays import Array


def shared_areas(first: Array, second: Array) -> Array:
    """What each of N boxes has in common with each of M."""
    first = first[:, None]
    ends = np.minimum(first[..., :2] + first[..., 2:], second[:, :2] + second[:, 2:])
    return np.asarray(np.maximum(ends - np.maximum(first[..., :2], second[:, :2]), 0).prod(axis=2))


def overlaps(first: Array, second: Array) -> Array:
    """The intersection over union of each of N boxes with each of M."""
    shared = shared_areas(first, second)
    return np.asarray(shared / (first[:, None, 2:].prod(axis=2) + second[:, 2:].prod(axis=1) - shared))


def from_corners(corners: Array) -> Array:
    """The boxes of rows of left, top, right and bottom."""
    return np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]], dtype=float)
