"""Tracked things, and their paths."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Self

from edgewise.client.results.images import Box, name_of
from edgewise.v1 import query_pb2


@dataclass(frozen=True)
class Step:
    """A point of a path, which unpacks as a time and a box. Between two, the box moves evenly."""

    #: Since the track's start.
    seconds: float
    box: Box

    def __iter__(self) -> Iterator[Any]:
        return iter((self.seconds, self.box))


@dataclass(frozen=True)
class Crop:
    image_id: str
    #: Since the track's start.
    seconds: float
    #: Where its picture lies in the frame.
    region: Box


@dataclass(frozen=True)
class Track:
    """One thing, for as long as it was in a still camera's view. Boxes are in the frame's pixels."""

    id: str
    source: str
    #: A clip's path or name, or a camera's name with the time.
    name: str
    live: bool
    #: False while it is still in view. `end` is then when it was last seen.
    ended: bool
    start: datetime
    end: datetime
    #: In a video file: the same, in seconds from the start of the clip.
    start_seconds: float | None
    end_seconds: float | None
    path: tuple[Step, ...]
    #: Its best whole frame, the size of that, and the thing in it.
    image_id: str
    width: int
    height: int
    box: Box
    #: The best of its crops. An object search for that image finds the thing again.
    crop_id: str
    crops: tuple[Crop, ...]

    @classmethod
    def of(cls, track: query_pb2.Track) -> Self:
        image, is_in_clip = track.image, track.HasField("start_seconds")
        return cls(
            id=track.id,
            source=image.source,
            name=name_of(image),
            live=image.live,
            ended=track.ended,
            start=track.start_time.ToDatetime(UTC),
            end=track.end_time.ToDatetime(UTC),
            start_seconds=track.start_seconds if is_in_clip else None,
            end_seconds=track.end_seconds if is_in_clip else None,
            path=tuple(Step(step.seconds, Box.of(step.box)) for step in track.path),
            image_id=image.id,
            width=image.width,
            height=image.height,
            box=Box.of(track.box),
            crop_id=track.crop_id,
            crops=tuple(Crop(crop.image_id, crop.seconds, Box.of(crop.region)) for crop in track.crops),
        )
