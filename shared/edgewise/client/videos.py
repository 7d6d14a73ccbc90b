"""Adding an item of several parts: they are sent one by one, and then the item is finished."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from io import BufferedReader
from pathlib import Path
from typing import cast

from edgewise.client.arguments import make_timestamp
from edgewise.client.results import AddResult, name_of
from edgewise.client.sending import Prepared, request_from, send
from edgewise.errors import InvalidInputError, NotFoundError
from edgewise.imaging.opening import open_file
from edgewise.protocol.api import Api
from edgewise.protocol.ids import frame_slot, upload_id, view_slot
from edgewise.v1.image_pb2 import KIND_MOMENT, KIND_PICTURE, KIND_TRACK, STATE_FAILED, Image
from edgewise.v1.ingest_pb2 import UploadRequest
from edgewise.v1.search_pb2 import FinishItemRequest, GetImageRequest


def file_digest(path: Path) -> bytes:
    with open_file(path) as file:
        return hashlib.file_digest(cast(BufferedReader, file), "sha256").digest()


def video_frames(video: bytes | Path, shared: UploadRequest) -> Iterator[Prepared]:
    """Its frames and its tracks' parts. The first is at the time 0, so it has the id of the video itself."""
    from edgewise.sources.clips import read_clip  # only videos pay for loading FFmpeg

    for number, frame in enumerate(read_clip(video)):
        seconds, part = frame.time if number else 0, frame.part
        request = request_from(
            shared,
            slot=view_slot(f"track {frame.track}", frame.view) if frame.track else frame_slot(seconds),
            kind=part.kind,
            still=part.still,
            region=part.region if frame.view else None,
            sighting=part.sighting if frame.track else None,
            clip_seconds=seconds,
            original_width=frame.width,
            original_height=frame.height,
            capture_time=None if shared.HasField("capture_time") else make_timestamp(frame.captured),
        )
        yield request, frame.jpeg


def add_uploaded_video(request: UploadRequest, data: bytes, api: Api) -> AddResult:
    """A video that is no file on the caller's disk. Only its frames are kept."""
    item = Image(name=request.name, source=request.source, labels=request.labels, metadata=request.metadata)
    item.digest = hashlib.sha256(data).digest()
    item.id = request.id or upload_id(request.source or "uploads", request.name, item.digest)
    try:
        is_known = api.search.get_image(GetImageRequest(id=item.id)).image.state != STATE_FAILED
    except NotFoundError:
        is_known = False
    shared = request_from(request, id=item.id, fallback_time=make_timestamp(datetime.now(UTC)))
    return add_parts(item, video_frames(data, shared), is_known, api)


def add_parts(item: Image, parts: Iterable[Prepared], is_known: bool, api: Api) -> AddResult:
    """`item` has the id, the digest and the details of the whole.

    What a broken one does hold stays searchable.
    """
    slots: list[str] = []
    kinds: Counter[int] = Counter()

    def readable() -> Iterator[Prepared]:
        try:
            for request, data in parts:
                request.partial = True
                slots.append(request.slot)
                kinds[request.kind or KIND_PICTURE] += 1
                yield request, data
        except InvalidInputError as error:
            item.failure = str(error)

    results = list(send(readable(), api))
    dropped = api.search.finish_item(FinishItemRequest(item=item, slots=slots)).deleted
    if failure := item.failure or next((result.error for result in results if not result.ok), None):
        return AddResult(item.id, name_of(item), "failed", failure)
    frames, tracks = kinds[KIND_PICTURE] + kinds[KIND_MOMENT], kinds[KIND_TRACK]
    if not is_known:
        return AddResult(item.id, name_of(item), "added", frames=frames, tracks=tracks)
    is_same = not dropped and all(result.status == "unchanged" for result in results)
    return AddResult(
        item.id, name_of(item), "unchanged" if is_same else "replaced", frames=frames, tracks=tracks
    )
