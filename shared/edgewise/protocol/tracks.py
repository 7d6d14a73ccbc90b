"""A track, from its parts: a whole frame that holds its path, and its crops."""

from collections.abc import Sequence
from itertools import pairwise

from edgewise.errors import InvalidInputError
from edgewise.protocol import limits
from edgewise.v1.image_pb2 import Box, Image
from edgewise.v1.query_pb2 import Track, TrackCrop

_MOST_STEPS, _MOST_MASK_BYTES = 1_000, 1_024


def span_of(frame: Image) -> tuple[int, int]:
    """When a track began and was last seen, in microseconds since 1970."""
    start = frame.capture_time.ToMicroseconds() - round(frame.sighting.seconds * 1e6)
    return start, start + round(_duration(frame) * 1e6)


def track_of(frame: Image, crops: Sequence[Image]) -> Track:
    sighting = frame.sighting
    track = Track(id=frame.id, image=frame, box=sighting.box, path=sighting.path, ended=sighting.ended)
    track.image.ClearField("sighting")
    start, end = span_of(frame)
    track.start_time.FromMicroseconds(start)
    track.end_time.FromMicroseconds(end)
    if frame.HasField("clip_seconds"):
        track.start_seconds = round(frame.clip_seconds - sighting.seconds, 3)
        track.end_seconds = round(track.start_seconds + _duration(frame), 3)
    for crop in sorted(crops, key=lambda crop: crop.sighting.seconds):
        track.crops.append(TrackCrop(image_id=crop.id, seconds=crop.sighting.seconds, region=crop.region))
    track.crop_id = max(crops, key=lambda crop: crop.sighting.quality).id if crops else ""
    return track


def enters(frame: Image, zone: Box) -> bool:
    """Whether the centre of a track's box was ever in a zone, which is in fractions of the frame's sides."""
    boxes = [step.box for step in frame.sighting.path]
    centres = [
        ((box.x + box.width / 2) / frame.width, (box.y + box.height / 2) / frame.height) for box in boxes
    ]
    return any(_crosses(start, end, zone) for start, end in pairwise([*centres[:1], *centres]))


def check_sighting(image: Image) -> None:
    sighting = image.sighting
    limits.within("the number of steps in a path", len(sighting.path), _MOST_STEPS)
    limits.within("the size of a mask", len(sighting.mask), _MOST_MASK_BYTES)
    boxes = [sighting.box, *(step.box for step in sighting.path), *([image.region] if sighting.mask else [])]
    times = [sighting.seconds, sighting.quality, *(step.seconds for step in sighting.path)]
    sides = [side for box in boxes for side in (box.x, box.y, box.width - 1, box.height - 1)]
    if not all(0 <= number < limits.MAX_COORDINATE for number in (*times, *sides)):
        raise InvalidInputError("its sighting has a time or a box that is out of range")


def _duration(frame: Image) -> float:
    return frame.sighting.path[-1].seconds if frame.sighting.path else 0


def _crosses(start: tuple[float, float], end: tuple[float, float], zone: Box) -> bool:
    """Liang and Barsky's test: some part of the line must be within the zone's bounds on both axes."""
    first, last = 0.0, 1.0
    for origin, target, low, size in zip(
        start, end, (zone.x, zone.y), (zone.width, zone.height), strict=True
    ):
        if origin == target:
            if not low <= origin <= low + size:
                return False
            continue
        near, far = sorted((bound - origin) / (target - origin) for bound in (low, low + size))
        first, last = max(first, near), min(last, far)
    return first <= last
