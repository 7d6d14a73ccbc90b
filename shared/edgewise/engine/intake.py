"""Accepting one picture: it is decoded, stored and recorded as pending before the pipeline hears of it."""

from contextlib import suppress
from typing import Protocol

from edgewise.engine.decoding import decoded_by, to_working
from edgewise.engine.ledger import advanced
from edgewise.errors import InvalidInputError, NotFoundError, UnavailableError
from edgewise.protocol import limits
from edgewise.protocol.api import LedgerApi
from edgewise.protocol.ids import file_id, next_version, recorded_host, upload_id
from edgewise.runtime import metrics
from edgewise.runtime.workers import Workers
from edgewise.store.pictures import Pictures
from edgewise.v1 import ingest_pb2
from edgewise.v1.image_pb2 import STATE_DELETED, STATE_FAILED, STATE_PENDING, STATE_SEARCHABLE, Image
from edgewise.v1.ingest_pb2 import UploadRequest, UploadResponse
from edgewise.v1.ledger_pb2 import AcceptRequest, LookUpRequest
from edgewise.v1.pipeline_pb2 import Picture


class Pipeline(Protocol):
    """Carries accepted pictures through the stages to the ledger: local workers, or Kafka."""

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


class Intake:
    def __init__(self, ledger: LedgerApi, pictures: Pictures, pipeline: Pipeline, workers: Workers) -> None:
        self._ledger = ledger
        self._pictures = pictures
        self.pipeline = pipeline
        self._workers = workers

    def admit(self, request: UploadRequest, data: bytes, image: Image) -> UploadResponse:
        """Take in an upload, whose `image` comes from `described`."""
        found = self._ledger.look_up(LookUpRequest(ids=[image.id, request.moved_from]))
        stored, moved = found.images.get(image.id), found.images.get(request.moved_from)
        known = stored if stored and stored.state in (STATE_PENDING, STATE_SEARCHABLE) else None
        moved = moved if moved and moved.digest == image.digest and moved.id != image.id else None
        # A file keeps what it was told earlier, unless it is told otherwise.
        earlier = (image.HasField("file") and (known or moved)) or Image()
        image.source = image.source or earlier.source or ("files" if image.HasField("file") else "uploads")
        image.labels.extend([] if image.labels else earlier.labels)
        if known and not moved and _is_same(image, known):
            return UploadResponse(image=self._touched(known, image), change=ingest_pb2.CHANGE_UNCHANGED)

        self.pipeline.wait_for_room()
        image.version = next_version(stored)
        try:
            working = decoded_by(self._workers, to_working, data)
        except InvalidInputError as error:
            metrics.STAGE_FAILURES.labels("gateway").inc()
            response = refusal(image, error)
            if not known:  # a bad file never takes a good one's place
                self._ledger.accept(AcceptRequest(image=response.image))
            return response
        metrics.STAGE_SECONDS.labels("gateway").observe(working.seconds)

        image.width, image.height = (
            request.original_width or working.width,
            request.original_height or working.height,
        )
        if not image.HasField("capture_time"):
            fallback = image.file.modified_ns / 1e9 + image.clip_seconds or image.version / 1e6
            captured = fallback if working.captured is None else working.captured
            image.capture_time.FromMicroseconds(round(captured * 1e6))
        referred_to = request.original_width or (image.HasField("file") and not image.file.host)
        picture = Picture(
            image=image, jpeg=working.jpeg, recipe=found.recipe, seconds={"gateway": working.seconds}
        )
        accepted = self._accept(picture, None if referred_to else data, moved.id if moved else "")
        change = ingest_pb2.CHANGE_REPLACED if known else ingest_pb2.CHANGE_ADDED
        return UploadResponse(image=accepted, change=ingest_pb2.CHANGE_MOVED if moved else change)

    def admit_frame(self, image: Image, jpeg: bytes, full_size: bytes | None) -> None:
        """Take in a camera's frame, whose working image its reader has already encoded."""
        image.version = next_version()
        recipe = self._ledger.look_up(LookUpRequest()).recipe
        self._accept(Picture(image=image, jpeg=jpeg, recipe=recipe), full_size)

    def send_again(self, image: Image) -> None:
        """Send a pending or failed image through the pipeline, from the blob store."""
        self.pipeline.wait_for_room()
        found = self._ledger.look_up(LookUpRequest(ids=[image.id]))
        if found.images.get(image.id) != image:
            return  # it has moved on meanwhile
        try:
            jpeg = self._pictures.working(image)
        except NotFoundError:
            lost = advanced(image, STATE_FAILED)
            lost.failure, lost.stored_bytes = "its working image is missing from the blob store", 0
            self._ledger.accept(AcceptRequest(image=lost))
            return
        if image.state == STATE_FAILED:
            image = self._ledger.accept(AcceptRequest(image=advanced(image, STATE_PENDING))).image
        self.pipeline.send(Picture(image=image, jpeg=jpeg, recipe=found.recipe))

    def _accept(self, picture: Picture, original: bytes | None, moved_from: str = "") -> Image:
        image = picture.image
        image.state, image.has_original = STATE_PENDING, original is not None
        image.stored_bytes = len(picture.jpeg) + len(original or b"")
        self._pictures.put(image, picture.jpeg, original)
        accepted = self._ledger.accept(AcceptRequest(image=image, moved_from=moved_from)).image
        if accepted.version == image.version:
            with suppress(UnavailableError):  # it is safely stored, and will be sent again
                self.pipeline.send(picture)
        else:
            self._pictures.remove(image)  # a later add or delete got there first
        if accepted.state == STATE_DELETED:
            image.state = STATE_DELETED
            return image
        return accepted

    def _touched(self, known: Image, image: Image) -> Image:
        """Note a file's new time, so that the next scan need not read it."""
        if known.file == image.file or known.state != STATE_SEARCHABLE:
            return known
        touched = advanced(known, STATE_SEARCHABLE)
        touched.file.CopyFrom(image.file)
        return self._ledger.accept(AcceptRequest(image=touched)).image


def described(request: UploadRequest, digest: bytes) -> Image:
    """The image that `request` asks for, as far as it is known without decoding."""
    limits.within("the name's length", max(len(request.name), len(request.file.path)), limits.MAX_NAME_LENGTH)
    limits.within("the number of labels", len(request.labels), limits.MAX_LABELS)
    longest = max(map(len, [request.id, request.source, request.file.host, *request.labels]))
    limits.within("the length of its id, its source or a label", longest, limits.MAX_TAG_LENGTH)

    image = Image(name=request.name, source=request.source, labels=sorted(set(request.labels)), digest=digest)
    if request.HasField("capture_time"):
        if (
            not 0 <= request.capture_time.nanos < 10**9
            or abs(request.capture_time.seconds) > limits.MAX_SECONDS
        ):
            raise InvalidInputError("its capture time is out of range")
        image.capture_time.FromMicroseconds(request.capture_time.ToMicroseconds())
    if request.HasField("clip_seconds"):
        if not 0 <= request.clip_seconds < 1e9:
            raise InvalidInputError(f"{request.clip_seconds} is not a time in a clip")
        image.clip_seconds = request.clip_seconds
    if request.HasField("file"):
        image.file.CopyFrom(request.file)
        image.file.host = recorded_host(request.file.host)
        image.id = request.id or file_id(image.file.host, image.file.path, image.clip_seconds)
    else:
        image.id = request.id or upload_id(request.source or "uploads", request.name, digest)
    return image


def refusal(image: Image, error: Exception) -> UploadResponse:
    image.state, image.failure = STATE_FAILED, str(error)
    if not image.HasField("capture_time"):
        image.capture_time.GetCurrentTime()
    return UploadResponse(image=image, change=ingest_pb2.CHANGE_FAILED)


def _is_same(image: Image, known: Image) -> bool:
    same_time = not image.HasField("capture_time") or image.capture_time == known.capture_time
    return same_time and all(
        getattr(image, part) == getattr(known, part) for part in ("digest", "name", "source", "labels")
    )
