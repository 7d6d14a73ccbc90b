"""The caller's side of adding pictures: it alone reads files, and it sends only those that have changed."""

import hashlib
import os
import socket
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Protocol, TypeAlias, TypeVar

from edgewise.client.arguments import as_list, as_text, make_timestamp
from edgewise.client.results import AddResult
from edgewise.client.uploads import Addable, Upload, each_picture, file_bytes, held_bytes
from edgewise.errors import InvalidInputError
from edgewise.imaging.opening import read_file
from edgewise.protocol.api import Api, delete_ids, listed
from edgewise.sources.folders import FoundFile, is_gone
from edgewise.v1.image_pb2 import STATE_SEARCHABLE, File, Image
from edgewise.v1.ingest_pb2 import UploadRequest
from edgewise.v1.search_pb2 import CheckFilesRequest, ListImagesRequest

T = TypeVar("T")

_PIECE_BYTES = 2 << 20
_BATCH_PICTURES, _BATCH_BYTES = 500, 128 << 20  # in one stream
_GROUP_PICTURES, _GROUP_BYTES = 16, 8 << 20  # in one look-up of moved files


#: A picture's details, without its bytes, and the bytes.
_Prepared: TypeAlias = tuple[UploadRequest, bytes]


class Caller(Protocol):
    def __call__(self, action: Callable[[Api], T]) -> T:
        """Run `action`, again if the index changed hands meanwhile."""


class Adding:
    """One call of `add`. `shared` holds what all of its pictures have in common."""

    def __init__(self, call: Caller, shared: UploadRequest, on_result: Callable[[AddResult], object]) -> None:
        self._call = call
        self._shared = shared
        self._on_result = on_result
        self._host = socket.gethostname()
        self._claimed: set[str] = set()

    def run(self, pictures: Addable | Iterable[Addable]) -> list[AddResult]:
        results: list[AddResult] = []
        for batch in _batches(each_picture(pictures), _BATCH_PICTURES, _BATCH_BYTES, held_bytes):
            done: dict[int, AddResult] = {}
            self._call(partial(self._add_batch, batch, done))
            results += (done[place] for place in range(len(batch)))
        return results

    def _add_batch(self, batch: list[FoundFile | Upload], done: dict[int, AddResult], api: Api) -> None:
        def finish(place: int, result: AddResult) -> None:
            done[place] = result
            self._on_result(result)

        paths = [os.fsencode(item.path) for item in batch if isinstance(item, FoundFile)]
        checked = api.search.check_files(CheckFilesRequest(host=self._host, paths=paths))
        known = {os.fsdecode(image.file.path): image for image in checked.images}
        sent: deque[int] = deque()

        def prepared(places: list[int]) -> Iterator[_Prepared]:
            for place in places:
                item = batch[place]
                try:
                    ready = self._prepare_file(item) if isinstance(item, FoundFile) else self._prepare(item)
                except InvalidInputError as error:
                    finish(place, _failure(item.path if isinstance(item, FoundFile) else item.name, error))
                else:
                    sent.append(place)
                    yield ready

        pictures = []
        for place, item in enumerate(batch):
            if place in done:
                continue
            if isinstance(item, FoundFile) and self._is_unchanged(item, known.get(item.path)):
                finish(place, AddResult(known[item.path].id, item.path, "unchanged"))
            elif isinstance(item, FoundFile) and item.is_video:
                finish(place, self._add_video(item, api))
            else:
                pictures.append(place)
        for result in _send(self._noting_moves(prepared(pictures), api), api) if pictures else ():
            finish(sent.popleft(), result)

    def _is_unchanged(self, file: FoundFile, image: Image | None) -> bool:
        shared = self._shared
        return (
            image is not None
            and image.state == STATE_SEARCHABLE
            and (image.file.size, image.file.modified_ns) == (file.size, file.mtime_ns)
            and shared.source in ("", image.source)
            and (not shared.labels or set(shared.labels) == set(image.labels))
            and (not shared.HasField("capture_time") or shared.capture_time == image.capture_time)
        )

    def _prepare(self, upload: Upload) -> _Prepared:
        request = self._request(
            name=as_text(upload.name),
            id=as_text(upload.id),
            source=as_text(upload.source),
            labels=as_list(upload.labels),
            capture_time=make_timestamp(upload.captured),
        )
        return request, file_bytes(upload)

    def _prepare_file(self, file: FoundFile, data: bytes | None = None, **details: Any) -> _Prepared:
        # An empty file is sent too, so that the index can list it as failed.
        data = data or (b"" if file.mtime_ns and not file.size else read_file(Path(file.path)))
        place = File(path=os.fsencode(file.path), size=file.size, modified_ns=file.mtime_ns, host=self._host)
        return self._request(name=as_text(file.path), file=place, **details), data

    def _noting_moves(self, pictures: Iterable[_Prepared], api: Api) -> Iterator[_Prepared]:
        """A file has moved if the index has its content under a path that is gone."""
        for group in _batches(pictures, _GROUP_PICTURES, _GROUP_BYTES, lambda picture: len(picture[1])):
            files = [(request, hashlib.sha256(data).digest()) for request, data in group if request.file.path]
            asked = CheckFilesRequest(host=self._host, digests=[digest for _, digest in files])
            twins = api.search.check_files(asked).images if files else ()
            for request, digest in files:
                for twin in twins:
                    if twin.digest == digest and twin.id not in self._claimed and is_gone(twin.file.path):
                        self._claimed.add(twin.id)
                        request.moved_from = twin.id
                        break
            yield from group

    def _request(self, **details: Any) -> UploadRequest:
        request = UploadRequest()
        request.CopyFrom(self._shared)
        if details.get("capture_time"):
            request.ClearField("capture_time")
        request.MergeFrom(UploadRequest(**details))  # labels add up, and the rest replaces
        return request

    def _add_video(self, file: FoundFile, api: Api) -> AddResult:
        """The first frame has the file's own id and goes last, so that it vouches for the whole clip."""
        from edgewise.sources.clips import read_clip  # only videos pay for loading FFmpeg

        faults: list[InvalidInputError] = []
        first: list[_Prepared] = []

        def later_frames() -> Iterator[_Prepared]:
            try:
                for frame in read_clip(Path(file.path)):
                    ready = self._prepare_file(
                        file,
                        frame.jpeg,
                        clip_seconds=frame.time if first else 0,
                        original_width=frame.width,
                        original_height=frame.height,
                        capture_time=None
                        if self._shared.HasField("capture_time")
                        else make_timestamp(frame.captured),
                    )
                    if first:
                        yield ready
                    else:
                        first.append(ready)
            except InvalidInputError as error:
                faults.append(error)

        frames = list(_send(self._noting_moves(later_frames(), api), api))
        if faults:  # what a broken clip does hold stays searchable, and the next scan tries it again
            return _failure(file.path, faults[0])
        current = {frame.id for frame in frames}
        host = api.search.check_files(CheckFilesRequest(host=self._host)).host
        stale = [
            image.id
            for image in listed(api.search.list_images, ListImagesRequest(name=as_text(file.path)))
            if image.clip_seconds and image.file.host == host and image.id not in current
        ]
        delete_ids(stale, api)
        failed = next((frame for frame in frames if not frame.ok), None)
        return failed or replace(next(_send(self._noting_moves(first, api), api)), frames=len(frames) + 1)


def _send(pictures: Iterator[_Prepared], api: Api) -> Iterator[AddResult]:
    def messages() -> Iterator[UploadRequest]:
        for request, data in pictures:
            request.size, request.data = len(data), data[:_PIECE_BYTES]
            yield request
            for start in range(_PIECE_BYTES, len(data), _PIECE_BYTES):
                yield UploadRequest(data=data[start : start + _PIECE_BYTES])

    with closing(api.ingest.upload(messages())) as responses:
        yield from map(AddResult.of, responses)


def _batches(items: Iterable[T], count: int, memory: int, size: Callable[[T], int]) -> Iterator[list[T]]:
    """Each ends at `count` items, or once their sizes pass `memory`."""
    batch: list[T] = []
    held = 0
    for item in items:
        batch.append(item)
        held += size(item)
        if len(batch) == count or held > memory:
            yield batch
            batch, held = [], 0
    if batch:
        yield batch


def _failure(name: str, error: Exception) -> AddResult:
    return AddResult(None, name, "failed", str(error))
