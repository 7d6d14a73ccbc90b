"""The caller's side of adding pictures: it alone reads files, and it sends only those that have changed."""

import hashlib
import os
import socket
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Protocol, TypeVar

from edgewise.client.arguments import as_list, make_timestamp
from edgewise.client.known_files import KnownFiles
from edgewise.client.metadata import as_text, make_metadata
from edgewise.client.results import AddResult
from edgewise.client.sending import Prepared, batches, request_from, send
from edgewise.client.uploads import Addable, Upload, each_picture, file_bytes, held_bytes
from edgewise.client.videos import add_parts, add_uploaded_video, file_digest, video_frames
from edgewise.errors import InvalidInputError
from edgewise.imaging.opening import read_file
from edgewise.protocol.api import Api
from edgewise.protocol.details import check_details
from edgewise.protocol.ids import file_id
from edgewise.sources.folders import FoundFile
from edgewise.sources.kinds import is_video
from edgewise.sources.metadata_table import MetadataTable, real_path
from edgewise.sources.sidecars import sidecar_time
from edgewise.v1.image_pb2 import STATE_FAILED, Image
from edgewise.v1.ingest_pb2 import UploadRequest

T = TypeVar("T")

_BATCH_PICTURES, _BATCH_BYTES = 500, 128 << 20  # in one stream
_GROUP_PICTURES, _GROUP_BYTES = 16, 8 << 20  # in one look-up of moved files


class Caller(Protocol):
    def __call__(self, action: Callable[[Api], T]) -> T:
        """Run `action`, again if the index changed hands meanwhile."""


class Adding:
    """One call of `add`. `shared` holds what all of its pictures have in common."""

    def __init__(
        self,
        call: Caller,
        shared: UploadRequest,
        on_result: Callable[[AddResult], object],
        skip_deleted: bool,
    ) -> None:
        self._call = call
        self._shared = shared
        self._on_result = on_result
        self._skip_deleted = skip_deleted
        self._table = MetadataTable()

    def run(
        self, pictures: Addable | Iterable[Addable], table: str | os.PathLike[str] | MetadataTable | None
    ) -> list[AddResult]:
        """The table's rows that name no file come last, as failures."""
        if isinstance(table, str | os.PathLike):
            named = pictures if isinstance(pictures, list | tuple) else [pictures]
            folders = [Path(each) for each in named if isinstance(each, str | os.PathLike)]
            table = MetadataTable.read(Path(table), folders)
        self._table = table or self._table
        results: list[AddResult] = []
        for batch in batches(each_picture(pictures), _BATCH_PICTURES, _BATCH_BYTES, held_bytes):
            done: dict[int, AddResult] = {}
            self._call(partial(self._add_batch, batch, done))
            results += (done[place] for place in range(len(batch)))
        for name, problem in self._table.strays.items():
            results.append(AddResult(None, name, "failed", problem))
            self._on_result(results[-1])
        return results

    def _details(self, path: str) -> UploadRequest:
        """What the call says of one file."""
        if not (row := self._table.files and self._table.files.get(real_path(path))):
            return self._shared
        details = request_from(self._shared, labels=as_list(row.labels), metadata=make_metadata(row.metadata))
        check_details(Image(labels=details.labels, metadata=details.metadata))
        return details

    def _add_batch(self, batch: list[FoundFile | Upload], done: dict[int, AddResult], api: Api) -> None:
        def finish(place: int, result: AddResult) -> None:
            done[place] = result
            self._on_result(result)

        files = [item for item in batch if isinstance(item, FoundFile)]
        known = KnownFiles(api, socket.gethostname(), files, self._shared, self._details, self._skip_deleted)
        pictures = []
        for place, item in enumerate(batch):
            if place in done:
                continue
            if isinstance(item, Upload):
                if isinstance(item.data, bytes) and is_video(item.name, item.data):
                    finish(place, self._add_uploaded_video(item, api))
                else:
                    pictures.append(place)
            elif item.path in known.deleted:
                finish(place, AddResult(None, item.path, "unchanged"))
            elif problem := self._problem_with_details(item.path):
                finish(place, problem)
            elif known.take_unchanged(place, item):
                pass
            elif not item.is_video:
                pictures.append(place)
            elif result := self._add_video(place, item, known, api):
                finish(place, result)

        sent: deque[int] = deque()

        def readable() -> Iterator[tuple[int, Prepared]]:
            for place in pictures:
                item = batch[place]
                try:
                    yield (
                        place,
                        self._read(item, known) if isinstance(item, FoundFile) else self._prepare(item),
                    )
                except InvalidInputError as error:
                    finish(place, _failure(item.path if isinstance(item, FoundFile) else item.name, error))

        def unknown() -> Iterator[Prepared]:
            for group in batches(readable(), _GROUP_PICTURES, _GROUP_BYTES, lambda each: len(each[1][1])):
                taken = known.take_by_content(
                    [
                        (place, it.file, hashlib.sha256(data).digest())
                        for place, (it, data) in group
                        if it.file.path
                    ]
                )
                for place, prepared in group:
                    if place not in taken:
                        sent.append(place)
                        yield prepared

        for result in send(unknown(), api) if pictures else ():
            finish(sent.popleft(), result)
        for place, result in known.settle():
            finish(place, result)

    def _problem_with_details(self, path: str) -> AddResult | None:
        try:
            self._details(path)
        except InvalidInputError as error:
            return _failure(path, error)
        return None

    def _prepare(self, upload: Upload) -> Prepared:
        request = request_from(
            self._shared,
            name=as_text(upload.name),
            id=as_text(upload.id),
            source=as_text(upload.source),
            labels=as_list(upload.labels),
            metadata=make_metadata(upload.metadata),
            capture_time=make_timestamp(upload.captured),
        )
        return request, file_bytes(upload)

    def _read(self, found: FoundFile, known: KnownFiles) -> Prepared:
        # An empty file is sent too, so that the index can list it as failed.
        data = b"" if found.mtime_ns and not found.size else read_file(Path(found.path))
        return self._file_request(found, known), data

    def _file_request(self, found: FoundFile, known: KnownFiles) -> UploadRequest:
        noted = make_timestamp(sidecar_time(Path(found.path)))
        return request_from(
            self._details(found.path),
            name=as_text(found.path),
            file=known.describe(found),
            fallback_time=noted,
        )

    def _add_uploaded_video(self, upload: Upload, api: Api) -> AddResult:
        try:
            return add_uploaded_video(*self._prepare(upload), api)
        except InvalidInputError as error:
            return _failure(upload.name, error)

    def _add_video(self, place: int, found: FoundFile, known: KnownFiles, api: Api) -> AddResult | None:
        """None where the index has its content already."""
        path, shared = Path(found.path), self._file_request(found, known)
        item = Image(name=shared.name, source=shared.source, labels=shared.labels, file=shared.file)
        item.metadata.MergeFrom(shared.metadata)
        item.id, item.file.host = file_id(known.host, item.file.path), known.host
        try:
            item.digest = file_digest(path) if found.size else b""
            if known.take_by_content([(place, shared.file, item.digest)]):
                return None
            entry = known.entries.get(found.path)
            return add_parts(
                item, video_frames(path, shared), bool(entry and entry.state != STATE_FAILED), api
            )
        except InvalidInputError as error:
            return _failure(found.path, error)


def _failure(name: str, error: Exception) -> AddResult:
    return AddResult(None, name, "failed", str(error))
