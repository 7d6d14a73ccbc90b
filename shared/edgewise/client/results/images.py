"""Stored images, and the outcome of adding one."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple, Self

from edgewise.protocol.metadata import Plain, plain_metadata
from edgewise.v1 import image_pb2, ingest_pb2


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
            state=_enum_word(image_pb2.State.Name(image.state)),
            failure=image.failure or None,
            item_id=image.item_id,
            added=datetime.fromtimestamp(image.version / 1e6, UTC),
            page=image.page or None,
            metadata=plain_metadata(image.metadata),
            **more,
        )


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
            _enum_word(ingest_pb2.Change.Name(response.change)),
            image.failure or None,
        )


def name_of(image: image_pb2.Image) -> str:
    # A path need not be valid text, which is why it also travels as bytes.
    return os.fsdecode(image.file.path) or image.name or image.id


def _enum_word(enum_name: str) -> Any:
    return enum_name.partition("_")[2].lower()
