"""Boxes as float arrays of left, top, right and bottom."""

import math

import numpy as np

from edgewise.vision.arrays import Array

Window = tuple[slice, slice]


def size_of(box: Array) -> Array:
    return box[2:] - box[:2]


def centre_of(box: Array) -> Array:
    return np.asarray((box[:2] + box[2:]) / 2)


def grown(box: Array, across: float, down: float) -> Array:
    return np.asarray(box + np.array([-across, -down, across, down]))


def area_of(box: Array) -> float:
    left, top, right, bottom = box.tolist()
    return float(max(right - left, 0) * max(bottom - top, 0))


def shared_area(first: Array, second: Array) -> float:
    (a, b, c, d), (e, f, g, h) = first.tolist(), second.tolist()
    return float(max(min(c, g) - max(a, e), 0) * max(min(d, h) - max(b, f), 0))


def overlap(first: Array, second: Array) -> float:
    """Intersection over union."""
    shared = shared_area(first, second)
    return shared / (area_of(first) + area_of(second) - shared) if shared else 0.0


def union_of(*boxes: Array) -> Array:
    return np.concatenate([np.min(boxes, axis=0)[:2], np.max(boxes, axis=0)[2:]])


def window_of(box: Array, shape: tuple[int, ...], margin: float = 0) -> Window:
    """The pixels of a picture of that shape which lie within `margin` of the box, and at least one."""
    left, top, right, bottom = box.tolist()
    x, y = min(max(int(left - margin), 0), shape[1] - 1), min(max(int(top - margin), 0), shape[0] - 1)
    right, bottom = min(math.ceil(right + margin), shape[1]), min(math.ceil(bottom + margin), shape[0])
    return slice(y, max(bottom, y + 1)), slice(x, max(right, x + 1))


def box_of(window: Window) -> Array:
    return np.array([window[1].start, window[0].start, window[1].stop, window[0].stop], float)
