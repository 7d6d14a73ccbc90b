"""The search for boxes with a high score (Qi et al. 2015, sections 4.1 and 4.3).

Boxes here are int32, N x 4: left, top, right and bottom, with the last two just past the box.
"""

from collections.abc import Callable

import numpy as np

from edgewise.vision.arrays import Array
from edgewise.vision.compiled import kernel

#: The paper's α: the IoU of neighbouring windows.
ALPHA = 0.65
MAX_ASPECT = 3
#: The paper's β: a box goes when its IoU with a better one is higher.
BETA = 0.75
#: Each step of refinement, as a share of the box's side.
_STEPS = (0.1, 0.05, 0.025)
#: Boxes that overlap by less do not crowd each other.
_FREE_OVERLAP = 0.3
#: Suppression compares scores in whole multiples of this, because a maximum of integers vectorizes.
_SCORE_STEP = 1e-5


def sliding_windows(height: int, width: int, min_area: float) -> Array:
    """Windows at every position, scale and aspect ratio, each an IoU of about `ALPHA` from the next."""
    stretch = (1 + ALPHA) / (2 * ALPHA)
    reach = int(np.log(MAX_ASPECT) / np.log(stretch**2))
    stretches = stretch ** np.arange(-reach, reach + 1)
    sides = np.sqrt(min_area / ALPHA ** np.arange(np.log(min_area / (height * width)) / np.log(ALPHA) + 1))
    sizes = np.column_stack([np.outer(sides, stretches).ravel(), np.outer(sides, 1 / stretches).ravel()])
    sizes = np.clip(sizes, 1, (width, height)).astype(np.int64)
    room = (width, height) - sizes
    steps = np.ceil(room / np.maximum(sizes * (1 - ALPHA) / (1 + ALPHA), 2)).astype(np.int64)
    return _place_windows(sizes, room / np.maximum(steps, 1), steps, (steps + 1).prod(axis=1).sum())


@kernel
def _place_windows(sizes: Array, strides: Array, steps: Array, count: int) -> Array:
    windows = np.empty((count, 4), np.int32)
    i = 0
    for k in range(len(sizes)):
        for row in range(steps[k, 1] + 1):
            for column in range(steps[k, 0] + 1):
                left, top = int(column * strides[k, 0] + 0.5), int(row * strides[k, 1] + 0.5)
                windows[i, 0], windows[i, 1] = left, top
                windows[i, 2], windows[i, 3] = left + sizes[k, 0], top + sizes[k, 1]
                i += 1
    return windows


def search_boxes(
    score: Callable[[Array], Array], height: int, width: int, min_area: float, count: int
) -> Array:
    """The `count` best windows with a positive score, each refined by moving its sides while that helps."""
    windows = sliding_windows(height, width, min_area)
    scores = score(windows)
    cutoff = np.partition(scores, -count)[-count] if len(scores) > count else 0
    chosen = np.flatnonzero((scores >= cutoff) & (scores > 0))
    chosen = chosen[np.argsort(-scores[chosen], kind="stable")[:count]] if len(chosen) > count else chosen
    boxes, best = windows[chosen], scores[chosen]

    for share in _STEPS:
        for side, extent in enumerate((width, height, width, height)):
            length = boxes[:, side % 2 + 2] - boxes[:, side % 2]
            step = np.minimum(share * length + 0.7, length - 1).astype(np.int32)
            start = kept = boxes[:, side].copy()
            for moved in (np.maximum(start - step, 0), np.minimum(start + step, extent)):
                boxes[:, side] = moved
                scores = score(boxes)
                kept, best = np.where(scores > best, moved, kept), np.maximum(scores, best)
            boxes[:, side] = kept
    return np.asarray(boxes)


def suppress(boxes: Array, scores: Array, limit: int, crowding: float = 0.0) -> Array:
    """Non-maximum suppression: up to `limit` of the boxes, best first. Scores lie within ±10,000.

    A box also loses `crowding` from its score for each unit of IoU with the nearest box before it, which
    makes the first few differ more than β alone would.
    """
    merit = np.rint(scores / _SCORE_STEP).astype(np.int32)
    order = np.argsort(-merit, kind="stable")
    sides = np.ascontiguousarray(boxes[order].T, np.float32)
    picked = _pick_boxes(sides, merit[order], min(limit, len(boxes)), np.float32(crowding / _SCORE_STEP))
    return np.asarray(boxes[order[picked]])


@kernel
def _pick_boxes(sides: Array, merit: Array, limit: int, crowding: np.float32) -> Array:
    left, top, right, bottom = sides[0], sides[1], sides[2], sides[3]
    removed, zero = np.int32(-(2**31)), np.float32(0)
    current, picked = merit.copy(), np.empty(limit, np.int64)
    best = 0
    for rank in range(limit):
        picked[rank] = best
        x0, y0, x1, y1 = left[best], top[best], right[best], bottom[best]
        highest = removed
        for i in range(len(merit)):
            across, down = min(x1, right[i]) - max(x0, left[i]), min(y1, bottom[i]) - max(y0, top[i])
            shared = max(across, zero) * max(down, zero)
            iou = shared / ((x1 - x0) * (y1 - y0) + (right[i] - left[i]) * (bottom[i] - top[i]) - shared)
            lowered = np.int32(merit[i] - np.int32(crowding * max(iou - np.float32(_FREE_OVERLAP), zero)))
            current[i] = min(current[i], removed if iou > np.float32(BETA) else lowered)
            highest = max(highest, current[i])
        if highest == removed:
            return picked[: rank + 1]
        best = 0
        while current[best] != highest:
            best += 1
    return picked
