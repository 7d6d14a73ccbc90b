"""The end of the pipeline: results and dead letters become outcomes in the catalogue."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from functools import partial

from aiokafka import ConsumerRecord
from google.protobuf.message import DecodeError

from edgewise.analysis.feature import Record
from edgewise.analysis.stages import check_features, families_of
from edgewise.engine.backend import Backend
from edgewise.errors import InvalidInputError
from edgewise.runtime.metrics import STAGE_FAILURES, STAGE_SECONDS
from edgewise.v1.image_pb2 import Image
from edgewise.v1.pipeline_pb2 import Picture
from edgewise_services.runtime.consumer import Output, Subscription
from edgewise_services.runtime.kafka import Link
from edgewise_services.runtime.messages import dead_letter, received
from edgewise_services.runtime.metrics import MESSAGES
from edgewise_services.runtime.topics import LANES

log = logging.getLogger(__name__)

_STAGE = "search"
_BATCH_SIZE = 32  # a live frame waits for at most one such batch


class Writer:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        STAGE_FAILURES.labels(_STAGE)

    def subscriptions(self, link: Link) -> list[Subscription]:
        results = [
            Subscription(link.topics.read_by(_STAGE, lane), partial(self._handle, link, lane), _BATCH_SIZE)
            for lane in LANES
        ]
        return [*results, Subscription(link.topics.dead, self._handle_dead, _BATCH_SIZE)]

    async def _handle(
        self, link: Link, lane: str, records: Sequence[ConsumerRecord]
    ) -> AsyncIterator[list[Output]]:
        unfit = await asyncio.to_thread(self._write, lane, records)
        yield [dead_letter(link.topics, _STAGE, record, error) for record, error in unfit]
        MESSAGES.labels(_STAGE, lane).inc(len(records))

    async def _handle_dead(self, records: Sequence[ConsumerRecord]) -> AsyncIterator[list[Output]]:
        await asyncio.to_thread(self._fail, records)
        yield []

    def _write(self, lane: str, records: Sequence[ConsumerRecord]) -> list[tuple[ConsumerRecord, Exception]]:
        """Returns those that are unfit. The store's refusal of one would block the topic."""
        start, generation = time.perf_counter(), self._backend.generations.active()
        pictures: list[Picture] = []
        unfit: list[tuple[ConsumerRecord, Exception]] = []
        for record in records:
            try:
                picture = received(record, _STAGE, lane)
                if picture.recipe == generation.recipe_json:  # the gateway sends the others anew
                    check_features(Record(picture.features), families_of(picture, generation.recipe))
                    pictures.append(picture)
            except InvalidInputError as error:
                unfit.append((record, error))
        for image in self._backend.writer.write(pictures):
            log.info("indexed", extra={"image_id": image.id, "stage": _STAGE})
        for _ in pictures:
            STAGE_SECONDS.labels(_STAGE).observe((time.perf_counter() - start) / len(pictures))
        return unfit

    def _fail(self, records: Sequence[ConsumerRecord]) -> None:
        for record in records:
            with suppress(DecodeError):
                letter = Image.FromString(record.value or b"")
                self._backend.writer.fail(letter, letter.failure)
