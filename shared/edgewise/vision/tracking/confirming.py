"""When a blob that is being followed counts as a thing."""

import numpy as np

from edgewise.vision.arrays import Array
from edgewise.vision.tracking.background import Background
from edgewise.vision.tracking.boxes import area_of, shared_area, size_of
from edgewise.vision.tracking.false_motion import is_real
from edgewise.vision.tracking.figures import widened
from edgewise.vision.tracking.things import Thing

# A thing is confirmed once it has gone somewhere. Leaves, water and digits change, but stay where they are.
_CONFIRMING_FRAMES = 4
_TRAVEL, _LEAST_TRAVEL = 0.5, 8.0  # in its shorter side, and in pixels
_STRAIGHT = 0.6  # the least ratio of the distance to the way
_THINNEST = 5.0  # pixels
_DWARFED = 5.0  # times its area
# Or once it has stayed, if it is large and has a clear outline: it may be coming straight at the camera.
_STAYING_SECONDS = 0.45
_LARGE, _LARGE_AT_EDGE = 0.003, 0.01  # of the frame. A drifting camera brings new scenery in at its edge.
_CLEAR = 0.58
#: Captions and clocks lie within this share of the height from the top or bottom, and are flat.
_OVERLAY_BAND, _TALLEST_OVERLAY = 0.2, 0.12


def has_shown_itself(thing: Thing, others: list[Thing], rgb: Array, background: Background) -> bool:
    if thing.frames < _CONFIRMING_FRAMES:
        return False
    travelled = _has_travelled(thing)
    if not (travelled or _has_stayed(thing, rgb.shape)) or _is_dwarfed(thing, others):
        return False
    return is_real(thing.blob, rgb, background) if travelled else is_real(thing.blob, rgb, background, _CLEAR)


def _has_travelled(thing: Thing) -> bool:
    distance, size = np.hypot(*thing.travel), size_of(thing.box)
    least = 2 * _LEAST_TRAVEL if thing.at_border else _LEAST_TRAVEL
    far = distance > max(_TRAVEL * size.min(), least, _STRAIGHT * thing.walked)
    return bool(far and thing.blob.area > _THINNEST * size.max())


def _has_stayed(thing: Thing, shape: tuple[int, ...]) -> bool:
    top, bottom = thing.box[1::2] / shape[0]
    overlay = bottom - top < _TALLEST_OVERLAY and (bottom < _OVERLAY_BAND or top > 1 - _OVERLAY_BAND)
    large = thing.blob.area > max(
        (_LARGE_AT_EDGE if thing.at_border else _LARGE) * shape[0] * shape[1],
        2 * _THINNEST * size_of(thing.box).max(),
    )
    return bool(large and not overlay and thing.last_seen - thing.first_seen > _STAYING_SECONDS)


def _is_dwarfed(thing: Thing, others: list[Thing]) -> bool:
    """Whether it is right beside something far larger, of which it may be a foot or a reflection."""
    larger = [other for other in others if area_of(other.box) > _DWARFED * area_of(thing.box)]
    near = [other for other in larger if shared_area(widened(other.box), thing.box)]
    return any(other.confirmed and not other.lost for other in near)
