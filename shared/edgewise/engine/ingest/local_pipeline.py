"""The pipeline of embedded mode: local workers run all four stages, and one thread writes their results."""

import logging
import math
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue

from edgewise.analysis.stages import STAGES, analyse
from edgewise.engine.index.writer import ResultWriter
from edgewise.errors import EdgewiseError, InvalidInputError, UnavailableError
from edgewise.runtime import metrics
from edgewise.runtime.workers import Workers
from edgewise.v1.image_pb2 import Image
from edgewise.v1.pipeline_pb2 import Picture

log = logging.getLogger(__name__)

_BATCHING_SECONDS = 0.25
_FAULT_SECONDS = 3  # how long a fault is reported, and so how soon the work is tried again


class LocalPipeline:
    def __init__(self, workers: Workers, results: ResultWriter, model_folders: tuple[Path, ...]) -> None:
        self._workers = workers
        self._results = results
        self._model_folders = model_folders
        self._bulk_room, self._live_room = 8 * (workers.count + 1), 4 * workers.count
        #: The keys of the images on their way, and whether each is live.
        self._in_flight: dict[str, bool] = {}
        self._changed = threading.Condition()
        self._finished: SimpleQueue[tuple[Image, Future[Picture]] | None] = SimpleQueue()
        self._fault: tuple[EdgewiseError, float] | None = None
        self._closed = False
        self._writer = threading.Thread(target=self._write_batches, daemon=True)
        self._writer.start()

    def wait_for_room(self) -> None:
        with self._changed:
            self._changed.wait_for(
                lambda: self._closed or len(self._in_flight) - self._live() < self._bulk_room
            )
            if fault := self._fault:  # back off, and then let this picture try again
                self._changed.wait_for(lambda: self._closed, fault[1] - time.monotonic())

    def has_room_for_frame(self) -> bool:
        with self._changed:
            return self._live() < self._live_room

    def send(self, picture: Picture) -> None:
        image = picture.image
        with self._changed:
            result = analyse(self._workers, picture, self._model_folders)
            self._in_flight[image.key] = image.live
        result.add_done_callback(lambda _: self._finished.put((image, result)))

    def is_overdue(self, image: Image) -> bool:
        return image.key not in self._in_flight

    def check(self) -> None:
        if self._closed:
            raise UnavailableError("Edgewise is shutting down")
        if (fault := self._fault) and time.monotonic() < fault[1]:
            raise type(fault[0])(*fault[0].args)

    def lags(self) -> dict[str, int]:
        return {}

    def close(self) -> None:
        """Stop at once. What is unfinished stays pending, and goes on when the index is next opened."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._finished.put(None)
        self._writer.join()

    def _live(self) -> int:
        return sum(self._in_flight.values())

    def _write_batches(self) -> None:
        while not self._closed:
            batch = self._next_batch()
            try:
                self._write(batch)
                self._fault = None
            except EdgewiseError as error:
                self._fault = error, time.monotonic() + _FAULT_SECONDS
            except Exception as error:
                log.exception("results could not be written")
                self._fault = (
                    UnavailableError(f"results could not be written: {error}"),
                    time.monotonic() + _FAULT_SECONDS,
                )
            with self._changed:
                for image, _ in batch:
                    self._in_flight.pop(image.key, None)
                self._changed.notify_all()

    def _next_batch(self) -> list[tuple[Image, Future[Picture]]]:
        """A bulk result waits a moment for those behind it, since a batch costs little more than one."""
        batch: list[tuple[Image, Future[Picture]]] = []
        deadline = math.inf
        with suppress(Empty):
            while finished := self._finished.get(
                timeout=max(0, deadline - time.monotonic()) if batch else None
            ):
                batch.append(finished)
                deadline = min(deadline, time.monotonic() + _BATCHING_SECONDS)
                if finished[0].live or len(batch) >= min(len(self._in_flight), self._bulk_room // 2):
                    deadline = 0
        return batch

    def _write(self, batch: list[tuple[Image, Future[Picture]]]) -> None:
        analysed = []
        for image, result in batch:
            try:
                analysed.append(result.result())
            except InvalidInputError as error:
                metrics.STAGE_FAILURES.labels("analysis").inc()
                self._results.fail(image, str(error))
        start = time.perf_counter()
        self._results.write(analysed)
        for picture in analysed:
            metrics.STAGE_SECONDS.labels("search").observe((time.perf_counter() - start) / len(analysed))
            for stage in STAGES:
                metrics.STAGE_SECONDS.labels(stage).observe(picture.seconds[stage])
