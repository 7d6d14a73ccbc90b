"""Telling things from other differences: light, sway, and the place that something has left."""

import cv2
import numpy as np

from edgewise.vision.arrays import Array
from edgewise.vision.tracking.background import Background
from edgewise.vision.tracking.blobs import Blob
from edgewise.vision.tracking.boxes import window_of

_RING = np.ones((3, 3), np.uint8)
_CORE = np.ones((7, 7), np.uint8)
#: An outline is compared with the clutter in this band around it. Fainter edges than this are noise.
_BAND, _NOISE = np.ones((11, 11), np.uint8), 20
#: Below this `outline_contrast`, a blob is the place that something has left.
_GHOST = 0.45
#: The correlation of the fine detail with the background's, above which that is seen through the blob.
_SEEN_THROUGH = 0.6
# On a plain surface there is no detail to go by. Light there scales the colour by one factor.
_EVEN, _MOSTLY = 0.12, 0.85  # it must be within the first share of the factor, at the second of the pixels
_DARKEST_SHADOW = 0.35
_TINT = 8.0  # grey levels
_SWAY, _LARGEST_SWAYING = 0.015, 0.01  # of the frame's longer side, and of its area
#: A shift explains a blob if it leaves less than this share of the squared difference.
_EXPLAINED = 0.2


def is_real(blob: Blob, rgb: Array, background: Background, contrast: float = _GHOST) -> bool:
    """Whether a thing is there, with at least that `outline_contrast`."""
    if outline_contrast(blob, rgb, background) <= contrast:
        return False
    return not is_light(blob, rgb, background) and not is_displaced(blob, rgb, background)


def outline_contrast(blob: Blob, rgb: Array, background: Background) -> float:
    """How much the outline stands out in the frame, as a share of that and of how much in the background.

    It is above a half for a thing that is there, and below for a ghost: the place where one was.
    """
    now, before, mask = _around(blob, rgb, background)
    outline, band = (cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, reach) for reach in (_RING, _BAND))
    edges = [cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, _RING) for picture in (now, before)]
    along, around = (
        np.array([sum(cv2.mean(each, where)) for each in edges]) for where in (outline, band - outline)
    )
    if along[0] < min(_NOISE, along[1] / 2):  # the frame is plain there, and the background was not
        return 0.0
    reliefs = (along + _NOISE) / (around + _NOISE)
    return float(reliefs[0] / reliefs.sum())


def is_light(blob: Blob, rgb: Array, background: Background) -> bool:
    """Whether the blob is the background itself, in a shadow or a patch of light."""
    now, before, mask = _around(blob, rgb, background)
    greys = [cv2.cvtColor(each, cv2.COLOR_RGB2GRAY).astype(np.float32) + 8 for each in (now, before)]
    details = [log - cv2.blur(log, (5, 5)) for log in map(cv2.log, greys)]
    if _correlate(details, cv2.dilate(mask, _RING) > 0):  # a marking whose outline was there before
        return True
    core = cv2.erode(mask, _CORE) > 0
    if core.sum() < blob.area / 4:
        return False
    if _correlate(details, core):
        return True
    factors = greys[0] / greys[1]
    factor = np.median(factors[core])
    even = core & (np.abs(factors / factor - 1) < _EVEN)
    if factor < _DARKEST_SHADOW or even.sum() < _MOSTLY * core.sum():
        return False
    return bool(np.abs(now[even].mean(axis=0) + 8 - factor * (before[even].mean(axis=0) + 8)).max() < _TINT)


def is_displaced(blob: Blob, rgb: Array, background: Background) -> bool:
    """Whether the blob is a bit of the background that has swayed, or that a drifting camera has moved."""
    if blob.area > _LARGEST_SWAYING * rgb.shape[0] * rgb.shape[1]:
        return False
    window = window_of(blob.box, rgb.shape, _SWAY * max(rgb.shape))
    now, before = rgb[blob.window][..., 1], background.picture(window)[..., 1]
    errors = cv2.matchTemplate(before, now, cv2.TM_SQDIFF)
    in_place = errors[blob.window[0].start - window[0].start, blob.window[1].start - window[1].start]
    return bool(errors.min() < _EXPLAINED * in_place)


def _correlate(details: list[Array], where: Array) -> bool:
    now, before = (detail[where] for detail in details)
    return bool(now @ before > _SEEN_THROUGH * np.linalg.norm(now) * np.linalg.norm(before) > 0)


def _around(blob: Blob, rgb: Array, background: Background) -> tuple[Array, Array, Array]:
    window = window_of(blob.box, rgb.shape, len(_BAND) // 2)
    mask = np.zeros(rgb[window].shape[:2], np.uint8)
    top, left = (inner.start - outer.start for inner, outer in zip(blob.window, window, strict=True))
    mask[top : top + len(blob.mask), left : left + blob.mask.shape[1]] = blob.mask
    return rgb[window], background.picture(window), mask
