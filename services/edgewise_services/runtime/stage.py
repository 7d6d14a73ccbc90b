"""A stage as a service: the Kafka loop and a gRPC method, around the same function."""

import asyncio
import io
import logging
import time
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import Future
from contextlib import closing
from functools import partial

from aiokafka import ConsumerRecord
from PIL.JpegImagePlugin import JpegImageFile

from edgewise.analysis.profiles import servable_recipe
from edgewise.analysis.recipe import Recipe
from edgewise.analysis.stages import run_stages, warm_up
from edgewise.errors import InvalidInputError, RecipeError
from edgewise.imaging.working import WORKING_SIDE
from edgewise.protocol import wire
from edgewise.protocol.api import LedgerApi
from edgewise.protocol.limits import within
from edgewise.protocol.stubs import RemoteLedger
from edgewise.runtime.metrics import STAGE_FAILURES, STAGE_SECONDS
from edgewise.runtime.workers import Workers
from edgewise.v1.ledger_pb2 import LookUpRequest
from edgewise.v1.pipeline_pb2 import Picture, RunStageRequest, RunStageResponse
from edgewise_services.runtime.consumer import Output, Subscription, consume
from edgewise_services.runtime.endpoint import Endpoint
from edgewise_services.runtime.kafka import Link
from edgewise_services.runtime.messages import dead_letter, received
from edgewise_services.runtime.metrics import MESSAGES
from edgewise_services.runtime.reconnecting import run_on_kafka
from edgewise_services.runtime.service import connect_to_search, serving
from edgewise_services.runtime.settings import Settings
from edgewise_services.runtime.topics import LANES, READERS, Topics

log = logging.getLogger(__name__)

Prepare = Callable[[Recipe], None]
_LOOK_UP_SECONDS = 5
#: A backlog moves in batches, which saves Kafka requests in every later stage. Nothing waits for one to fill.
_BATCH_SIZES = {"live": 1, "bulk": 8}
_BATCHING_SECONDS = 2  # the longest that a result waits for the rest of its batch


def serve_stage(name: str, settings: Settings, prepare: Prepare | None = None) -> None:
    """`prepare` fetches what this stage alone needs for a recipe."""
    with (
        closing(Workers(settings.workers, settings.stage_deadline)) as workers,
        closing(connect_to_search(settings)) as search,
    ):
        stage = Stage(name, workers, RemoteLedger(search, _LOOK_UP_SECONDS), settings, prepare)
        with serving({wire.STAGE: stage}, settings) as endpoint:
            run_on_kafka(settings.kafka, partial(stage.work, endpoint))


class Stage:
    """It follows the index's recipe. While it cannot, it stays out of its consumer groups."""

    def __init__(
        self, name: str, workers: Workers, ledger: LedgerApi, settings: Settings, prepare: Prepare | None
    ) -> None:
        self._name = name
        self._workers = workers
        self._ledger = ledger
        self._model_folders = settings.model_folders
        self._prepare = prepare
        self._recipe = ""
        self._adopting = asyncio.Lock()
        STAGE_FAILURES.labels(name)

    def run_stage(self, request: RunStageRequest) -> RunStageResponse:
        picture = request.picture
        _check_working(picture.jpeg)
        recipe = self._recipe or self._active_recipe()
        if picture.recipe not in ("", recipe) and picture.recipe != (recipe := self._active_recipe()):
            raise RecipeError("a stage runs only the index's recipe: leave the picture's recipe empty")
        picture.recipe = recipe
        return RunStageResponse(picture=self._submit(picture, urgent=False).result())

    async def work(self, endpoint: Endpoint, link: Link) -> None:
        subscriptions = [
            Subscription(
                link.topics.read_by(self._name, lane),
                partial(self._handle, link.topics, lane),
                batch_size=_BATCH_SIZES[lane],
                batches_in_flight=self._workers.count + 2,
                give_up=partial(dead_letter, link.topics, self._name),
            )
            for lane in LANES
        ]
        try:
            await self._adopt_recipe()
            await consume(link, subscriptions, partial(endpoint.set_ready, True))
        finally:
            endpoint.set_ready(False)

    async def _handle(
        self, topics: Topics, lane: str, records: Sequence[ConsumerRecord]
    ) -> AsyncIterator[list[Output]]:
        """Each picture is a job of its own, so it fails alone. The results leave together."""
        jobs = [asyncio.create_task(self._output(topics, lane, record)) for record in records]
        try:
            while jobs:
                done, _ = await asyncio.wait(jobs, timeout=_BATCHING_SECONDS)
                yield [output for job in jobs if job in done and (output := job.result())]
                jobs = [job for job in jobs if job not in done]
        finally:
            for job in jobs:
                job.cancel()
        MESSAGES.labels(self._name, lane).inc(len(records))

    async def _output(self, topics: Topics, lane: str, record: ConsumerRecord) -> Output | None:
        try:
            picture = await self._analysed(record, lane)
        except InvalidInputError as error:
            return dead_letter(topics, self._name, record, error)
        topic = topics.read_by(READERS[READERS.index(self._name) + 1], lane)
        return Output(record, topic, picture.image.id, picture.SerializeToString()) if picture else None

    async def _analysed(self, record: ConsumerRecord, lane: str) -> Picture | None:
        picture = received(record, self._name, lane)
        if picture.recipe != self._recipe:
            await self._adopt_recipe()
        if picture.recipe != self._recipe:
            context = {"image_id": picture.image.id, "stage": self._name}
            log.info("skipped a message of another recipe: the gateway will send it anew", extra=context)
            return None
        result = await asyncio.wrap_future(self._submit(picture, urgent=lane == "live"))
        STAGE_SECONDS.labels(self._name).observe(result.seconds[self._name])
        return result

    async def _adopt_recipe(self) -> None:
        async with self._adopting:
            text = await asyncio.to_thread(self._active_recipe)
            if text == self._recipe:
                return
            recipe = servable_recipe(text, self._model_folders)
            if self._prepare:
                await self._warm(partial(self._prepare, recipe), 1)
            for count in (1, self._workers.count):  # one compiles, and the others load its result
                await self._warm(self._warm_up(text), count)
            self._recipe = text
            log.info("warmed up for the recipe %s", recipe.id, extra={"stage": self._name})

    async def _warm(self, call: "partial[None]", workers: int) -> None:
        pause = partial(time.sleep, 0.1)  # so that no worker takes two of these
        jobs = [self._workers.submit(pause, warm_up=call) for _ in range(workers)]
        await asyncio.gather(*map(asyncio.wrap_future, jobs))

    def _active_recipe(self) -> str:
        return self._ledger.look_up(LookUpRequest()).recipe

    def _submit(self, picture: Picture, urgent: bool) -> Future[Picture]:
        call = partial(run_stages, picture, (self._name,), self._model_folders)
        return self._workers.submit(call, urgent=urgent, warm_up=self._warm_up(picture.recipe))

    def _warm_up(self, recipe: str) -> "partial[None]":
        return partial(warm_up, recipe, (self._name,), self._model_folders)


def _check_working(jpeg: bytes) -> None:
    """Stages decode without limits, because the gateway has applied them. A caller's bytes get a look."""
    try:
        width, height = JpegImageFile(io.BytesIO(jpeg)).size
    except (OSError, SyntaxError, ValueError):
        raise InvalidInputError("the picture's jpeg is not a JPEG") from None
    within("the longer side of a working image", max(width, height), WORKING_SIDE)
