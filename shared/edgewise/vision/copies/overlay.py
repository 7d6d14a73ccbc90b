"""Laying one picture exactly over another.

An overlay is the 3 x 3 affine map from the first picture to the second, each in pixels from its top left
corner, so that the middle of the first pixel is at (0.5, 0.5).
"""

import itertools
import math

import cv2
import numpy as np

from edgewise.vision.arrays import Array
from edgewise.vision.compiled import kernel

#: The eight ways to mirror a picture or turn it by right angles.
_SYMMETRIES = np.array(
    [np.diag(signs)[::order] for order in (1, -1) for signs in itertools.product((1, -1), repeat=2)]
)
_GRID = np.array([(x, y, 1) for x, y in itertools.product((np.arange(20) + 0.5) / 20, repeat=2)]).T
_COARSEST_SIDE = 24
#: Coarse levels can lead a good guess astray, so these few come first, and are enough at this correlation.
_NEAR_LEVELS, _FITTED = 2, 0.97
_STEPS = 6
_SETTLED = 0.08  # pixels
_SAMPLES = 3000


def plain_overlays(first: Array, second: Array) -> Array:
    """For pictures of these sizes: each symmetry, with frame on frame and with middle square on square."""
    stretched = second[:, None] * _SYMMETRIES / first
    overlays = np.zeros((2 * len(_SYMMETRIES), 3, 3))
    overlays[:, :2, :2] = np.concatenate([stretched, _SYMMETRIES * (second.min() / first.min())])
    overlays[:, :2, 2] = second / 2 - overlays[:, :2, :2] @ (first / 2)
    overlays[:, 2, 2] = 1
    return overlays


def rough_agreement(first: Array, second: Array, overlays: Array, sizes: tuple[Array, Array]) -> Array:
    """The correlation of two thumbnails under each overlay, where they meet. `sizes` are their pictures'."""
    places = overlays[:, :2] @ (_GRID * np.append(sizes[0], 1)[:, None]) / sizes[1][:, None]
    inside = ((places > 0) & (places < 1)).all(axis=1)
    counts = np.maximum(inside.sum(axis=1, keepdims=True), 1)
    centred = []
    for luma, at in ((first, _GRID[None, :2]), (second, places)):
        x, y = (at * len(luma) - 0.5).astype(np.float32).swapaxes(0, 1)
        seen = inside * cv2.remap(luma, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        centred.append(inside * (seen - seen.sum(axis=1, keepdims=True) / counts))
    a, b = centred
    return np.asarray(np.vecdot(a, b) / np.sqrt(np.vecdot(a, a) * np.vecdot(b, b) + 1))


def refine(first: Array, second: Array, overlay: Array) -> tuple[Array, float]:
    """Adjust `overlay` until two grey pictures of about one scale fit, from coarse to fine.

    Returns it with their correlation, which is 0 where they do not meet.
    """
    levels = [(first, second)]
    while min(levels[-1][0].shape) >= 2 * _COARSEST_SIDE:
        levels.append((cv2.pyrDown(levels[-1][0]), cv2.pyrDown(levels[-1][1])))
    near = _descend(levels[:_NEAR_LEVELS], overlay)
    if near[1] >= _FITTED or len(levels) <= _NEAR_LEVELS:
        return near
    return max(near, _descend(levels, overlay), key=lambda fit: fit[1])


def laid_over(picture: Array, overlay: Array, shape: tuple[int, ...], interpolation: int) -> Array:
    """The second picture on the pixels of the first, which has `shape`. Beyond its rim it is black."""
    between = overlay[:2].copy()
    between[:, 2] += between[:, :2].sum(axis=1) / 2 - 0.5
    return cv2.warpAffine(picture, between, (shape[1], shape[0]), flags=interpolation | cv2.WARP_INVERSE_MAP)


def _descend(levels: list[tuple[Array, Array]], overlay: Array) -> tuple[Array, float]:
    correlation = 0.0
    for level in reversed(range(len(levels))):
        # Each level keeps every other pixel, starting with the first.
        to_corner = np.array([[2**level, 0, 0.5], [0, 2**level, 0.5], [0, 0, 1]])
        between = np.linalg.solve(to_corner, overlay @ to_corner)
        correlation = _settle(*levels[level], between)
        overlay = to_corner @ between @ np.linalg.inv(to_corner)
    return overlay, correlation


def _settle(first: Array, second: Array, between: Array) -> float:
    """Gauss-Newton steps on `between`, in place, with a gain and an offset for the change of light."""
    stride = max(1, round(math.sqrt(first.size / _SAMPLES)))
    side, correlation = max(first.shape), 0.0
    for _ in range(_STEPS):
        rows = _linearised(first, second, between, stride)
        if len(rows) < 4 * rows.shape[1]:
            return 0.0
        sums = np.ones(len(rows)) @ rows
        products = rows.T @ rows - np.outer(sums, sums / len(rows)) + np.eye(len(sums))
        correlation = products[6, 7] / math.sqrt(products[6, 6] * products[7, 7])
        *step, gain = np.linalg.solve(products[:7, :7], products[:7, 7])
        if gain <= 0:
            return 0.0
        moves = np.reshape(step, (2, 3)) / gain
        between[:2] += moves / (side, side, 1)
        if np.abs(moves).max() < _SETTLED:
            break
    return float(correlation)


@kernel
def _linearised(first: Array, second: Array, between: Array, stride: int) -> Array:
    """For each sample: how `second` changes with the map's six numbers, its level, and that of `first`."""
    height, width = first.shape
    rows = np.empty(((height // stride + 1) * (width // stride + 1), 8))
    count, side = 0, max(height, width)
    for v in range(1, height - 1, stride):
        for u in range(1 + v // stride % stride, width - 1, stride):
            x = between[0, 0] * u + between[0, 1] * v + between[0, 2]
            y = between[1, 0] * u + between[1, 1] * v + between[1, 2]
            if 1 <= x < second.shape[1] - 2 and 1 <= y < second.shape[0] - 2:
                dx = (_level_at(second, x + 1, y) - _level_at(second, x - 1, y)) / 2
                dy = (_level_at(second, x, y + 1) - _level_at(second, x, y - 1)) / 2
                rows[count, :6] = dx * u / side, dx * v / side, dx, dy * u / side, dy * v / side, dy
                rows[count, 6], rows[count, 7] = _level_at(second, x, y), first[v, u]
                count += 1
    return rows[:count]


@kernel
def _level_at(grey: Array, x: float, y: float) -> float:
    left, top = int(x), int(y)
    upper = (left + 1 - x) * grey[top, left] + (x - left) * grey[top, left + 1]
    lower = (left + 1 - x) * grey[top + 1, left] + (x - left) * grey[top + 1, left + 1]
    return float(upper + (y - top) * (lower - upper))
