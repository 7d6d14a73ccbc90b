"""What the library returns."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple, Self

from edgewise.client.where import as_where
from edgewise.protocol.metadata import Plain, plain_metadata
from edgewise.protocol.modes import ModeName, mode_of
from edgewise.v1 import alert_pb2, image_pb2, ingest_pb2, query_pb2, search_pb2


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    @classmethod
    def of(cls, box: image_pb2.Box) -> Self:
        return cls(*map(round, (box.x, box.y, box.width, box.height)))


@dataclass(frozen=True)
class ImageInfo:
    id: str
    #: A file's absolute path, or the name that an upload came with.
    name: str
    source: str
    labels: tuple[str, ...]
    captured: datetime
    width: int
    height: int
    #: For a frame of a video file, its time in the clip.
    clip_seconds: float | None
    #: Only an alert's match can be "deleted", and it then says nothing else of its image.
    state: Literal["searchable", "pending", "failed", "deleted"]
    failure: str | None
    #: The same for all frames of a video, and all pages of a file.
    item_id: str
    added: datetime
    #: In a file of several pages, which one this is, from 1.
    page: int | None
    metadata: Mapping[str, Plain] = field(hash=False)

    @classmethod
    def of(cls, image: image_pb2.Image, **more: Any) -> Self:
        return cls(
            id=image.id,
            name=name_of(image),
            source=image.source,
            labels=tuple(image.labels),
            captured=image.capture_time.ToDatetime(UTC),
            width=image.width,
            height=image.height,
            clip_seconds=image.clip_seconds if image.HasField("clip_seconds") else None,
            state=_word(image_pb2.State.Name(image.state)),
            failure=image.failure or None,
            item_id=image.item_id,
            added=datetime.fromtimestamp(image.version / 1e6, UTC),
            page=image.page or None,
            metadata=plain_metadata(image.metadata),
            **more,
        )


@dataclass(frozen=True)
class Run:
    """The near-identical frames that one folded hit stands for."""

    frames: int
    start: datetime
    end: datetime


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


@dataclass(frozen=True)
class Hit(ImageInfo):
    #: From 0 to 1. Higher is better.
    score: float
    #: In the upright original's pixels. None where the whole picture matched, or no box could be trusted.
    box: Box | None
    #: Each method's part of the score.
    parts: Mapping[str, float]
    #: Whether keypoint geometry confirmed the match.
    verified: bool
    run: Run | None
    #: Set where the hit stands for a tracked thing. The hit's own frame and box are the track's best.
    track: Track | None
    #: Whether its score is one that chance seldom gives. Any other hit only looks alike.
    sure: bool

    @classmethod
    def of_hit(cls, hit: query_pb2.Hit) -> Self:
        run = hit.run
        return cls.of(
            hit.image,
            score=hit.score,
            box=Box.of(hit.box) if hit.HasField("box") else None,
            parts=dict(sorted(hit.parts.items())),
            verified=hit.verified,
            track=Track.of(hit.track) if hit.HasField("track") else None,
            sure=hit.sure,
            run=Run(run.frames, run.start_time.ToDatetime(UTC), run.end_time.ToDatetime(UTC))
            if run.frames
            else None,
        )


@dataclass(frozen=True)
class Copy(ImageInfo):
    #: Whether it is the one of its group to keep.
    best: bool
    #: From 0 to 1, to the best copy. Only the same bytes have 1.
    similarity: float


class DuplicateGroup(list[Copy]):
    """Copies of one picture or video. The best to keep comes first."""

    @property
    def best(self) -> Copy:
        return self[0]

    @property
    def similarity(self) -> float:
        """That of the copy which is least like the best."""
        return min(copy.similarity for copy in self)

    @classmethod
    def of(cls, group: search_pb2.DuplicateGroup) -> Self:
        pairs = enumerate(zip(group.images, group.similarities, strict=True))
        return cls(Copy.of(image, best=not place, similarity=alike) for place, (image, alike) in pairs)


@dataclass(frozen=True)
class AddResult:
    #: None where the picture could not even be read.
    id: str | None
    name: str
    status: Literal["added", "replaced", "moved", "unchanged", "failed"]
    error: str | None = None
    #: How many frames a video gave. Its `id` is the first one's.
    frames: int | None = None
    #: And how many tracks.
    tracks: int | None = None

    @property
    def ok(self) -> bool:
        return self.status != "failed"

    @classmethod
    def of(cls, response: ingest_pb2.UploadResponse) -> Self:
        image = response.image
        return cls(
            image.id or None,
            name_of(image),
            _word(ingest_pb2.Change.Name(response.change)),
            image.failure or None,
        )


@dataclass(frozen=True)
class Alert:
    name: str
    #: "any" for one with no query, which fires for whatever enters its zone.
    mode: ModeName | Literal["any"]
    #: None stands for the threshold calibrated for its mode.
    min_score: float | None
    sources: tuple[str, ...]
    labels: tuple[str, ...]
    #: x, y, width and height, as fractions of the picture's sides.
    zone: tuple[float, float, float, float] | None
    cooldown_seconds: float
    where: tuple[Mapping[str, Any], ...] = field(hash=False)
    folders: tuple[str, ...]
    #: What a text alert looks for.
    text: str | None = None

    @classmethod
    def of(cls, alert: alert_pb2.Alert) -> Self:
        query, zone = alert.query, alert.zone
        return cls(
            name=alert.name,
            mode=mode_of(query) if query.WhichOneof("picture") else "any",
            min_score=query.min_score if query.HasField("min_score") else None,
            sources=tuple(query.filter.sources),
            labels=tuple(query.filter.labels),
            zone=(zone.x, zone.y, zone.width, zone.height) if alert.HasField("zone") else None,
            cooldown_seconds=alert.cooldown_seconds,
            where=tuple(map(as_where, query.filter.conditions)),
            folders=tuple(map(os.fsdecode, query.filter.folders)),
            text=query.text if query.HasField("text") else None,
        )


@dataclass(frozen=True)
class AlertMatch:
    #: Pass the last one seen as `after`, to resume with none missed.
    cursor: int
    alert: str
    time: datetime
    hit: Hit

    @classmethod
    def of(cls, match: alert_pb2.AlertMatch) -> Self:
        return cls(match.cursor, match.alert, match.match_time.ToDatetime(UTC), Hit.of_hit(match.hit))


def name_of(image: image_pb2.Image) -> str:
    # A path need not be valid text, which is why it also travels as bytes.
    return os.fsdecode(image.file.path) or image.name or image.id


def _word(enum_name: str) -> Any:
    return enum_name.partition("_")[2].lower()
