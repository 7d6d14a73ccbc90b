"""Comparing a query with a part of a stored picture by their colours alone, for want of keypoints.

A pose says where the query lies: it is the 2 x 3 map from the query's square (-0.5 to 0.5 each way) to
fractions of the picture's sides.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np

from edgewise.vision.arrays import Array, checked_rgb, end_to_end
from edgewise.vision.compiled import kernel
from edgewise.vision.vectors import unit

#: x, y, width and height, as fractions of a picture's sides.
Box: TypeAlias = tuple[float, float, float, float]
#: A likeness in 0..1, and the pose that has it.
Fit: TypeAlias = tuple[float, Array]

THUMBNAIL_SIDE = 40
LAYOUT_SIZE = 4 * 4 + 2 * 3 * 3
_GRID = 12
_CHROMA_WEIGHT = 2.0
_NOISE = 2.0  # grey levels: a pattern this faint is no evidence
_BLACK_LEVEL = 20.0  # keeps the ratios of dark colours tame
_WORTH_REFINING = 0.45
_OFFSETS = ((np.arange(_GRID) + 0.5) / _GRID - 0.5).astype(np.float32)
_U, _V = (offsets.ravel() for offsets in np.meshgrid(_OFFSETS, _OFFSETS))
# The corners of a query are mostly background, which may differ.
_WEIGHTS = np.exp(-0.5 * (_U**2 + _V**2) / 0.35**2)
_WEIGHTS /= _WEIGHTS.sum()


class Thumbnail(NamedTuple):
    """A picture squeezed into a square, in uint8."""

    #: 40 x 40.
    luma: Array
    #: The chromas, each 20 x 20.
    red: Array
    blue: Array


def make_thumbnail(rgb: Array) -> Thumbnail:
    small = cv2.cvtColor(_squeezed(rgb, THUMBNAIL_SIDE), cv2.COLOR_RGB2YCrCb)
    half = cv2.resize(small, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return Thumbnail(small[..., 0].copy(), half[..., 1].copy(), half[..., 2].copy())


def make_template(rgb: Array) -> Array:
    """A query as `best_poses` compares it: float32 luma and two chromas, each on a grid of 144 samples."""
    samples = cv2.cvtColor(_squeezed(rgb, _GRID), cv2.COLOR_RGB2YCrCb).reshape(-1, 3)
    return np.ascontiguousarray(
        ((samples - [0, 128, 128]) * [1, _CHROMA_WEIGHT, _CHROMA_WEIGHT]).T, np.float32
    )


def _squeezed(rgb: Array, side: int) -> Array:
    rgb = checked_rgb(rgb)
    # Averaging by a whole factor is several times faster than by any other.
    factor = max(math.ceil(max(rgb.shape[:2]) / side / 1.5), 1)
    return cv2.resize(cv2.resize(rgb, (side * factor,) * 2), (side, side), interpolation=cv2.INTER_AREA)


def box_poses(boxes: Array) -> Array:
    """The poses of N x 4 boxes, given as fractions of the picture's sides."""
    poses = np.zeros((len(boxes), 6))
    poses[:, ::4] = boxes[:, 2:]
    poses[:, 2::3] = boxes[:, :2] + boxes[:, 2:] / 2
    return poses.reshape(-1, 2, 3)


def pose_box(pose: Array) -> Box:
    """The box of the ellipse within a posed query, cut to the picture.

    Things seldom reach the corners of their box, so the posed corners would overstate a turned one.
    """
    (left, right), (top, bottom) = (
        [min(max(centre + side * math.hypot(across, down), 0.0), 1.0) for side in (-0.5, 0.5)]
        for across, down, centre in pose.tolist()
    )
    return left, top, right - left, bottom - top


def templates_at(thumbnail: Thumbnail, poses: Array) -> Array:
    templates = np.empty((len(poses), 3, _GRID**2), np.float32)
    for pose, template in zip(poses, templates, strict=True):
        _sample(*thumbnail, pose, template)
    return templates


def layouts(templates: Array) -> Array:
    """Short unit vectors whose dot products foretell how well templates will agree."""
    # Most of the mean luma is taken off, since it changes with the lighting.
    weighted = templates - np.array([[0.8], [0], [0]]) * (templates @ _WEIGHTS)[..., None]
    weighted *= np.sqrt(_WEIGHTS)
    luma = weighted[:, 0].reshape(-1, 4, 3, 4, 3).mean(axis=(2, 4)) * 3
    chroma = weighted[:, 1:].reshape(-1, 2, 3, 4, 3, 4).mean(axis=(3, 5)) * 4
    return unit(np.hstack([luma.reshape(-1, 16), chroma.reshape(-1, 18)]))


def best_poses(template: Array, thumbnails: Sequence[Thumbnail], poses: Sequence[Array]) -> list[Fit]:
    """In each thumbnail, take the one of its poses that fits `template` best, and adjust it."""
    if not thumbnails:
        return []
    lumas, reds, blues = map(np.array, zip(*thumbnails, strict=True))
    return _climb_each(template, lumas, reds, blues, *end_to_end(poses))


@kernel
def _climb_each(
    template: Array, lumas: Array, reds: Array, blues: Array, poses: Array, starts: Array
) -> list[Fit]:
    return [
        _climb(template, lumas[k], reds[k], blues[k], poses[starts[k] : starts[k + 1]])
        for k in range(len(lumas))
    ]


@kernel
def _climb(template: Array, luma: Array, red: Array, blue: Array, poses: Array) -> tuple[float, Array]:
    seen = np.empty_like(template)
    best, pose, trial = -1.0, poses[0].copy(), np.empty((2, 3))
    for start in poses:
        _sample(luma, red, blue, start, seen)
        likeness = _likeness(template, seen)
        if likeness > best:
            best, pose = likeness, start.copy()
    for number, step in enumerate((0.12, 0.08, 0.08, 0.04, 0.04, 0.02)):
        if best < _WORTH_REFINING + 0.08 * number:  # most poses are hopeless, and stop early
            break
        for move in range(5):
            for signed_step in (step, -step):
                _move(pose, move, signed_step, trial)
                _sample(luma, red, blue, trial, seen)
                likeness = _likeness(template, seen)
                if likeness > best:
                    best, pose, trial = likeness, trial, pose
                    break
    return best, pose


@kernel
def _move(pose: Array, move: int, step: float, moved: Array) -> None:
    """Shift across, shift down, widen, heighten or turn."""
    for row in range(2):
        across, down, centre = pose[row, 0], pose[row, 1], pose[row, 2]
        moved[row, 0] = across + 1.5 * step * (across * (move == 2) + down * (move == 4))
        moved[row, 1] = down + 1.5 * step * (down * (move == 3) - across * (move == 4))
        moved[row, 2] = centre + step * (across * (move == 0) + down * (move == 1))


@kernel
def _sample(luma: Array, red: Array, blue: Array, pose: Array, seen: Array) -> None:
    for i in range(len(_U)):
        x = pose[0, 0] * _U[i] + pose[0, 1] * _V[i] + pose[0, 2]
        y = pose[1, 0] * _U[i] + pose[1, 1] * _V[i] + pose[1, 2]
        seen[0, i] = _value_at(luma, x, y)
        seen[1, i] = _CHROMA_WEIGHT * (_value_at(red, x, y) - 128)
        seen[2, i] = _CHROMA_WEIGHT * (_value_at(blue, x, y) - 128)


@kernel
def _value_at(plane: Array, x: float, y: float) -> float:
    side = len(plane)
    x, y = min(max(x * side - 0.5, 0.0), side - 1.001), min(max(y * side - 0.5, 0.0), side - 1.001)
    left, top = np.uint32(x), np.uint32(y)
    upper = (left + 1 - x) * plane[top, left] + (x - left) * plane[top, left + 1]
    lower = (left + 1 - x) * plane[top + 1, left] + (x - left) * plane[top + 1, left + 1]
    return float(upper + (y - top) * (lower - upper))


@kernel
def _likeness(template: Array, seen: Array) -> float:
    """The correlation of two patterns, lowered where their mean colours differ by more than lighting does."""
    product, template_power, seen_power = 0.0, _NOISE**2, _NOISE**2
    gain, tint, brightness = 1.0, 0.0, 1.0
    for channel in range(3):
        a = b = ab = aa = bb = np.float32(0)
        for i in range(len(_WEIGHTS)):
            wanted, found, weight = template[channel, i], seen[channel, i], _WEIGHTS[i]
            a, b, ab = a + weight * wanted, b + weight * found, ab + weight * wanted * found
            aa, bb = aa + weight * wanted * wanted, bb + weight * found * found
        product += float(ab - a * b)
        template_power += float(aa - a * a)
        seen_power += float(bb - b * b)
        if channel == 0:
            brightness = float(a) + _BLACK_LEVEL
            gain = brightness / (float(b) + _BLACK_LEVEL)
        else:
            tint += (float(a - gain * b) / brightness) ** 2
    contrast = math.log(template_power / seen_power) / 2
    mismatch = tint + 0.1 * math.log(gain) ** 2 + 0.1 * contrast**2
    return max(product, 0.0) / math.sqrt(template_power * seen_power) * math.exp(-mismatch)
