"""The ingest service: streams of uploads, replays, and sending again what got lost on its way."""

import hashlib
import threading
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from queue import SimpleQueue

from edgewise.engine.ingest.admission import Admission, refusal, requested_image
from edgewise.engine.ingest.pages import admit_whole
from edgewise.engine.ingest.spool import Spool
from edgewise.errors import InvalidInputError, NotFoundError, UnavailableError
from edgewise.imaging.opening import MAX_BYTES
from edgewise.protocol import limits
from edgewise.protocol.api import SearchApi, listed
from edgewise.protocol.large_photos import lacks_detail
from edgewise.runtime.budget import Budget
from edgewise.v1 import ingest_pb2
from edgewise.v1.image_pb2 import STATE_DELETED, STATE_FAILED, STATE_PENDING, STATE_SEARCHABLE, Image
from edgewise.v1.ingest_pb2 import UploadRequest, UploadResponse
from edgewise.v1.search_pb2 import GetImageRequest, ListImagesRequest

_UNANSWERED = 128  # for each stream
_LARGE_BYTES = 8 << 20
_LARGE_UPLOADS_BYTES = 512 << 20

#: What a stream's reader hands to its answerer: an answer and whether to wait for its outcome, or the end.
_Turn = tuple[Future[UploadResponse], bool] | BaseException | None


class IngestService:
    def __init__(self, admission: Admission, search: SearchApi, concurrency: int) -> None:
        self._admission = admission
        self._search = search
        self._threads = ThreadPoolExecutor(concurrency, "admission")
        self._slots = Budget(concurrency)
        self._large_uploads = Budget(_LARGE_UPLOADS_BYTES)
        self._spool = Spool()
        self._under_way: dict[str, Future[UploadResponse]] = {}
        self._noting = threading.Lock()

    def upload(self, requests: Iterable[UploadRequest]) -> Generator[UploadResponse]:
        turns: SimpleQueue[_Turn] = SimpleQueue()
        window, ended = threading.Semaphore(_UNANSWERED), threading.Event()

        def read(messages: Iterator[UploadRequest]) -> None:
            try:
                while (
                    window.acquire() and not ended.is_set() and (request := next(messages, None)) is not None
                ):
                    turns.put((self._start(request, messages), request.wait))
                turns.put(None)
            except BaseException as error:
                turns.put(error)

        threading.Thread(target=read, args=[iter(requests)], daemon=True).start()
        try:
            while (turn := turns.get()) is not None:
                if isinstance(turn, BaseException):
                    raise turn
                answer, wants_outcome = turn
                yield self._settled(answer.result()) if wants_outcome else answer.result()
                window.release()
        finally:
            ended.set()
            window.release()

    def replay_images(self, request: ingest_pb2.ReplayImagesRequest) -> ingest_pb2.ReplayImagesResponse:
        limits.within("the number of ids", len(request.ids), limits.MAX_IDS)
        named = [self._search.get_image(GetImageRequest(id=image_id)).image for image_id in request.ids]
        replayed = 0
        for image in named or listed(self._search.list_images, ListImagesRequest(state=STATE_FAILED)):
            if image.state == STATE_FAILED and image.blob:
                self._admission.send_again(image)
                replayed += 1
            elif image.state == STATE_SEARCHABLE and image.has_original and lacks_detail(image):
                replayed += self._admission.add_detail(image).state == STATE_PENDING
        return ingest_pb2.ReplayImagesResponse(replayed=replayed)

    def resend_overdue(self) -> None:
        for image in listed(self._search.list_images, ListImagesRequest(state=STATE_PENDING)):
            if image.id not in self._under_way and self._admission.pipeline.is_overdue(image):
                self._admission.send_again(image)

    def close(self) -> None:
        self._threads.shutdown()

    def _start(self, request: UploadRequest, rest: Iterator[UploadRequest]) -> Future[UploadResponse]:
        """Read one picture off the stream, and start on it as soon as there is a free slot."""
        size = limits.within("an upload's size in bytes", request.size or len(request.data), MAX_BYTES)
        held, pieces = 0, _pieces(request, size, rest)
        answer: Future[UploadResponse] = Future()
        try:
            if size <= _LARGE_BYTES:
                data = b"".join(pieces)
            else:  # it takes memory only once it is all here, so one that stalls holds up no other
                with self._spool.holding(pieces) as file:
                    self._large_uploads.take(held := size)
                    data = file.read()
            try:
                image = requested_image(request, hashlib.sha256(data).digest())
            except InvalidInputError as error:
                answer.set_result(refusal(Image(name=request.name[: limits.MAX_NAME_LENGTH]), error))
            else:
                answer = self._submit(request, data, image)
            return answer
        except BaseException:
            answer.cancel()
            raise
        finally:
            answer.add_done_callback(lambda _: self._large_uploads.give_back(held))

    def _submit(self, request: UploadRequest, data: bytes, image: Image) -> Future[UploadResponse]:
        if earlier := self._under_way.get(image.id):
            wait([earlier])  # two uploads with one id take effect in order
        self._slots.take(1)
        try:
            answer = self._threads.submit(admit_whole, self._admission, self._search, request, data, image)
            with self._noting:
                self._under_way[image.id] = answer
        except RuntimeError:
            self._slots.give_back(1)
            raise UnavailableError("Edgewise is shutting down") from None
        answer.add_done_callback(lambda _: self._forget(image.id, answer))
        answer.add_done_callback(lambda _: self._slots.give_back(1))
        return answer

    def _forget(self, image_id: str, answer: Future[UploadResponse]) -> None:
        """A future wakes its waiters before its callbacks, so the id's next upload may have begun."""
        with self._noting:
            if self._under_way.get(image_id) is answer:
                del self._under_way[image_id]

    def _settled(self, response: UploadResponse) -> UploadResponse:
        image, failure = response.image, response.image.failure
        parts = image, *(Image(id=part_id, state=STATE_PENDING) for part_id in response.later_ids)
        for part in parts:
            self._wait_for(part)
        if failure := failure or next((part.failure for part in parts if part.state == STATE_FAILED), ""):
            response.change, image.failure = ingest_pb2.CHANGE_FAILED, failure
        return response

    def _wait_for(self, image: Image) -> None:
        with suppress(NotFoundError):
            while image.state == STATE_PENDING:
                self._admission.pipeline.check()
                image.CopyFrom(self._search.get_image(GetImageRequest(id=image.id, wait_seconds=1)).image)
        if image.state == STATE_PENDING:
            image.state = STATE_DELETED


def _pieces(request: UploadRequest, size: int, rest: Iterator[UploadRequest]) -> Iterator[bytes]:
    missing, message = size, request
    while True:
        missing -= len(piece := message.data)
        yield piece
        if missing <= 0 or (following := next(rest, None)) is None:
            break
        message = following
    if missing:
        raise InvalidInputError(f"an upload announced {size:,} bytes, but {size - missing:,} came")
