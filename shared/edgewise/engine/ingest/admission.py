"""Accepting one picture: it is decoded, stored and recorded as pending before the pipeline hears of it."""

import functools
import threading
import time
import uuid
from contextlib import suppress
from typing import Protocol

from edgewise.engine.ingest.decoding import Working, decoded_by, to_working
from edgewise.errors import EdgewiseError, InvalidInputError, NotFoundError, UnavailableError
from edgewise.protocol.api import LedgerApi, SearchApi
from edgewise.protocol.details import check_details
from edgewise.protocol.ids import file_id, frame_slot, part_id, recorded_host, upload_id, version_at
from edgewise.protocol.large_photos import deserves_detail, lacks_detail
from edgewise.runtime import metrics
from edgewise.runtime.workers import Workers
from edgewise.store.blobs.pictures import Pictures
from edgewise.v1 import ingest_pb2
from edgewise.v1.image_pb2 import (
    KIND_PICTURE,
    STATE_FAILED,
    STATE_PENDING,
    STATE_SEARCHABLE,
    Image,
    Kind,
    State,
)
from edgewise.v1.ingest_pb2 import UploadRequest, UploadResponse
from edgewise.v1.ledger_pb2 import AcceptRequest, LookUpRequest, ReserveKeysRequest
from edgewise.v1.pipeline_pb2 import Picture
from edgewise.v1.search_pb2 import Move, MoveFilesRequest

_KEYS_AT_ONCE = 64
_KEY_SECONDS = 600  # well within the hour that a key is reserved for


class Pipeline(Protocol):
    """Carries accepted pictures through the stages to the writer: local workers, or Kafka."""

    def wait_for_room(self) -> None:
        """Hold an upload back while the pipeline is behind."""

    def has_room_for_frame(self) -> bool:
        """Whether the live lane can take a camera's frame just now."""

    def send(self, picture: Picture) -> None: ...

    def is_overdue(self, image: Image) -> bool:
        """Whether a pending image is no longer on its way, and must be sent again."""

    def check(self) -> None:
        """Raise the fault, if there is one, that makes it pointless to wait for an outcome."""

    def lags(self) -> dict[str, int]:
        """Messages waiting, by stage."""


class Admission:
    def __init__(
        self, ledger: LedgerApi, search: SearchApi, pictures: Pictures, pipeline: Pipeline, workers: Workers
    ) -> None:
        self._ledger = ledger
        self._search = search
        self._pictures = pictures
        self.pipeline = pipeline
        self.workers = workers
        self._keys: list[str] = []
        self._keys_expire_at = 0.0
        self._reserving = threading.Lock()

    def admit(self, request: UploadRequest, data: bytes, image: Image) -> UploadResponse:
        """Take in an upload, whose `image` comes from `requested_image`."""
        try:
            return self._admit(request, data, image)
        except InvalidInputError as error:  # such as too many labels, with those that it had
            return refusal(image, error)

    def admit_frame(self, image: Image, jpeg: bytes, full_size: bytes | None, partial: bool = False) -> None:
        """Take in a camera's picture, which its reader has already encoded.

        By default it is an item of its own.
        """
        image.item_id, image.kind = image.item_id or image.id, image.kind or KIND_PICTURE
        image.version = version_at()
        recipe = self._ledger.look_up(LookUpRequest()).recipe
        self._store(Picture(image=image, jpeg=jpeg, recipe=recipe), full_size, partial)

    def send_again(self, image: Image) -> None:
        """Send a pending or failed image through the pipeline, from the blob store."""
        self.pipeline.wait_for_room()
        found = self._ledger.look_up(LookUpRequest(ids=[image.id]))
        if found.images.get(image.id) != image:
            return  # it has moved on meanwhile
        with suppress(NotFoundError):  # or it has just been deleted
            try:
                jpeg = self._pictures.working(image)
            except NotFoundError as error:
                self._take_step(image, STATE_FAILED, f"its stored picture is lost: {error}")
                return
            if image.state == STATE_FAILED:
                image = self._take_step(image, STATE_PENDING)
            detail = self._pictures.keypoints(image)
            self.pipeline.send(Picture(image=image, jpeg=jpeg, recipe=found.recipe, features=detail))

    def add_detail(self, image: Image, data: bytes | None = None) -> Image:
        """Give a searchable photo the detail that it lacks, from its file's bytes or its stored original.

        It keeps its key and raises no alert, but is pending until it has been analysed again.
        """
        self.pipeline.wait_for_room()
        try:
            detail = self._decoded(image, data or self._pictures.original(image)).detail
        except (InvalidInputError, NotFoundError):
            return image
        step = Image(id=image.id, key=image.key, step=image.step + 1, state=STATE_PENDING)
        step.has_detail = detail is not None
        if detail:
            step.stored_bytes = detail.ByteSize()
            self._pictures.put_keypoints(image, detail)
        try:
            pending = self._ledger.accept(AcceptRequest(image=step)).image
        except NotFoundError:  # it has just been deleted
            self._pictures.remove([image.blob])
            return image
        with suppress(UnavailableError):  # it will be sent again
            self.send_again(pending)
        return pending

    def _decoded(self, image: Image, data: bytes) -> Working:
        return decoded_by(
            self.workers, functools.partial(to_working, with_detail=deserves_detail(image)), data
        )

    def _admit(self, request: UploadRequest, data: bytes, image: Image) -> UploadResponse:
        has_moved = bool(request.moved_from) and self._move(request.moved_from, image)
        found = self._ledger.look_up(LookUpRequest(ids=[image.id]))
        known = found.images.get(image.id)
        known = known if known and known.state != STATE_FAILED else None
        if known and (known.digest, known.kind, known.region) == (image.digest, image.kind, image.region):
            if known.state == STATE_SEARCHABLE and lacks_detail(known):
                known = self.add_detail(known, data)
            with suppress(NotFoundError):
                amended = self._ledger.accept(AcceptRequest(image=image, partial=request.partial)).image
                change = (
                    ingest_pb2.CHANGE_UNCHANGED if _is_same(amended, known) else ingest_pb2.CHANGE_REPLACED
                )
                return UploadResponse(image=amended, change=ingest_pb2.CHANGE_MOVED if has_moved else change)

        self.pipeline.wait_for_room()
        image.version = version_at()
        try:
            working = self._decoded(image, data)
        except InvalidInputError as error:
            metrics.STAGE_FAILURES.labels("gateway").inc()
            image.key = str(uuid.uuid4())
            self._ledger.accept(AcceptRequest(image=refusal(image, error).image, partial=request.partial))
            raise
        metrics.STAGE_SECONDS.labels("gateway").observe(working.seconds)

        image.width = request.original_width or working.width
        image.height = request.original_height or working.height
        if not image.HasField("capture_time"):
            start = request.fallback_time.ToNanoseconds() or image.file.modified_ns or image.version * 1000
            fallback = start / 1e9 + image.clip_seconds
            captured = fallback if working.captured is None else working.captured
            image.capture_time.FromMicroseconds(round(captured * 1e6))
        if lacks_detail(image):
            image.has_detail = working.detail is not None
        referred_to = request.original_width or (image.HasField("file") and not image.file.host)
        picture = Picture(
            image=image,
            jpeg=working.jpeg,
            recipe=found.recipe,
            seconds={"gateway": working.seconds},
            features=working.detail,
        )
        accepted = self._store(picture, None if referred_to else data, request.partial)
        return UploadResponse(
            image=accepted, change=ingest_pb2.CHANGE_REPLACED if known else ingest_pb2.CHANGE_ADDED
        )

    def _move(self, from_id: str, image: Image) -> bool:
        earlier = self._ledger.look_up(LookUpRequest(ids=[from_id])).images.get(from_id)
        if not (earlier and earlier.digest == image.digest and image.file.path and earlier.id != image.id):
            return False
        move = Move(id=earlier.item_id, file=image.file, name=image.name)
        return any(self._search.move_files(MoveFilesRequest(moves=[move])).ids)

    def _store(self, picture: Picture, original: bytes | None, partial: bool) -> Image:
        """Its key is reserved before any blob is written, so whatever happens next, nothing is stranded."""
        image = picture.image
        image.key = image.blob = self._take_key()
        image.state, image.has_original = STATE_PENDING, original is not None
        image.stored_bytes = len(picture.jpeg) + len(original or b"") + picture.features.ByteSize()
        try:
            if image.has_detail:
                self._pictures.put_keypoints(image, picture.features)
            self._pictures.put(image, picture.jpeg, original)
            accepted = self._ledger.accept(AcceptRequest(image=image, partial=partial)).image
        except NotFoundError:
            self._keys_expire_at = 0
            self._pictures.remove([image.blob])
            raise UnavailableError("storing the picture took too long: send it again") from None
        except Exception:
            with suppress(EdgewiseError):  # this takes no key that was accepted after all
                self._ledger.reserve_keys(ReserveKeysRequest(abandoned=[image.key]))
            raise
        with suppress(UnavailableError):  # it is safely stored, and will be sent again
            self.pipeline.send(picture)
        return accepted

    def _take_key(self) -> str:
        with self._reserving:
            if not self._keys or not 0 < self._keys_expire_at - time.time() <= _KEY_SECONDS:
                request = ReserveKeysRequest(count=_KEYS_AT_ONCE)
                self._keys = list(self._ledger.reserve_keys(request).keys)
                self._keys_expire_at = time.time() + _KEY_SECONDS
            return self._keys.pop()

    def _take_step(self, image: Image, state: "State.ValueType", failure: str = "") -> Image:
        step = Image(id=image.id, key=image.key, step=image.step + 1, state=state, failure=failure)
        return self._ledger.accept(AcceptRequest(image=step)).image


def requested_image(request: UploadRequest, digest: bytes) -> Image:
    """The part that `request` asks for, as far as it is known without decoding."""
    if request.kind not in Kind.values():
        raise InvalidInputError(f"there is no kind {request.kind}")
    image = Image(id=request.id, slot=request.slot, kind=request.kind or KIND_PICTURE, digest=digest)
    image.name, image.source, image.labels[:] = request.name, request.source, sorted(set(request.labels))
    for field in ("capture_time", "file", "region", "sighting"):
        if request.HasField(field):
            getattr(image, field).CopyFrom(getattr(request, field))
    image.still = request.still
    if request.HasField("clip_seconds"):
        image.clip_seconds = request.clip_seconds
    image.metadata.MergeFrom(request.metadata)
    check_details(image)
    check_details(Image(capture_time=request.fallback_time))
    if image.HasField("capture_time"):
        image.capture_time.FromMicroseconds(image.capture_time.ToMicroseconds())
    if image.HasField("file"):
        image.file.host = recorded_host(image.file.host)
    if request.id:
        image.item_id = request.id
    elif image.HasField("file"):
        image.item_id = file_id(image.file.host, image.file.path)
        image.slot = image.slot or frame_slot(image.clip_seconds)
    else:
        image.item_id = upload_id(request.source or "uploads", request.name, digest)
    image.id = part_id(image.item_id, image.slot)
    return image


def refusal(image: Image, error: Exception) -> UploadResponse:
    image.state, image.failure = STATE_FAILED, str(error)
    if not image.HasField("capture_time"):
        image.capture_time.GetCurrentTime()
    return UploadResponse(image=image, change=ingest_pb2.CHANGE_FAILED)


def _is_same(image: Image, known: Image) -> bool:
    """A file's new time alone is no change."""
    untouched = Image()
    untouched.CopyFrom(image)
    untouched.state, untouched.step = known.state, known.step
    if known.HasField("file"):
        untouched.file.CopyFrom(known.file)
    return untouched == known
