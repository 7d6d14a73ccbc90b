"""The pipeline of a cluster, as a gateway sees it. Kafka pushes back on nobody, so this does."""

import asyncio
import logging
import threading
from collections import Counter
from collections.abc import Callable
from concurrent.futures import CancelledError

from aiokafka.errors import KafkaError

from edgewise.errors import OverloadedError, UnavailableError
from edgewise.protocol.ids import version_at
from edgewise.v1.image_pb2 import Image
from edgewise.v1.pipeline_pb2 import Picture
from edgewise_services.gateway.backlog import Backlog, Meter, Sweep
from edgewise_services.runtime.cluster_settings import KafkaSettings
from edgewise_services.runtime.kafka import DEADLINE_SECONDS, Link, in_time, started, together
from edgewise_services.runtime.metrics import CONSUMER_LAG, MESSAGES, RESENT
from edgewise_services.runtime.topics import LANES, READERS, Topics

log = logging.getLogger(__name__)

_MEASURE_SECONDS = 1
_PATIENCE_SECONDS = 60
#: An image gets its version before it is decoded, stored and sent. If that takes longer it goes twice.
_SENDING_MICROSECONDS = 5_000_000
_LIVE_SECONDS = 5  # an older frame is being sent again, and must not hold up new ones


class KafkaPipeline:
    def __init__(self, settings: KafkaSettings) -> None:
        self._settings = settings
        self._topics = topics = Topics(settings)
        self._steps = [*([topics.read_by(name, lane) for lane in LANES] for name in READERS), [topics.dead]]
        self._changed = threading.Condition()
        self._linked: tuple[Link, asyncio.AbstractEventLoop] | None = None
        self._lags: dict[tuple[str, str], int] = {}
        #: By lane, since the lags were measured.
        self._sent: Counter[str] = Counter()
        self._sweep: Sweep | None = None
        self._is_resender = False
        self._closed = False

    def wait_for_room(self) -> None:
        with self._changed:
            has_room = self._changed.wait_for(
                lambda: self._closed or self._has_room("bulk", self._settings.max_lag), _PATIENCE_SECONDS
            )
            lags = self.lags()
        self.check()
        if not has_room and not lags:
            raise UnavailableError(f"Kafka at {self._settings.servers} cannot be reached")
        if not has_room:
            slowest = max(lags, key=lags.__getitem__)
            raise OverloadedError(
                f"{lags[slowest]:,} images are waiting for the {slowest} service: "
                "see that it runs, or add replicas of it"
            )

    def has_room_for_frame(self) -> bool:
        with self._changed:
            return self._has_room("live", self._settings.max_live_lag)

    def send(self, picture: Picture) -> None:
        image = picture.image
        lane = "live" if image.live and image.version > version_at(_LIVE_SECONDS) else "bulk"
        with self._changed:
            if not self._linked:
                raise UnavailableError(f"Kafka at {self._settings.servers} cannot be reached")
            link, loop = self._linked
            sending = link.send(self._topics.read_by(READERS[0], lane), image.id, picture.SerializeToString())
            sent = asyncio.run_coroutine_threadsafe(sending, loop)
            self._sent[lane] += 1
        try:
            sent.result(DEADLINE_SECONDS + 1)
        except (KafkaError, CancelledError, TimeoutError) as error:
            raise UnavailableError(f"Kafka did not take the picture: {error!r}") from error
        MESSAGES.labels("gateway", lane).inc()

    def is_overdue(self, image: Image) -> bool:
        sweep = self._sweep
        if not (sweep and sweep.is_through and image.version < sweep.version - _SENDING_MICROSECONDS):
            return False
        RESENT.inc()
        log.info("lost on its way, so it is sent again", extra={"image_id": image.id})
        return True

    def check(self) -> None:
        if self._closed:
            raise UnavailableError("the gateway is shutting down")

    def lags(self) -> dict[str, int]:
        lags = self._lags
        return {name: sum(lags[name, lane] for lane in LANES) for name in READERS} if lags else {}

    def after_sweep(self, resend: Callable[[], None]) -> None:
        """Call `resend` if a sweep is through. The next one starts afterwards, and so covers what it sent."""
        if self._sweep and self._sweep.is_through:
            try:
                resend()
            finally:
                self._sweep = None

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    async def work(self, on_connected: Callable[[], None], link: Link) -> None:
        try:
            await together(self._follow_backlog(link, on_connected), self._stand_for_resender(link))
        finally:
            with self._changed:
                self._linked, self._lags, self._is_resender = None, {}, False
            CONSUMER_LAG.clear()

    async def _follow_backlog(self, link: Link, on_connected: Callable[[], None]) -> None:
        consumer = link.consumer()
        async with started(consumer, consumer.stop):
            meter = Meter(link, consumer, [topic for step in self._steps for topic in step])
            while True:
                counted, was_sweeping = self._sent.copy(), self._sweep is not None
                backlog = await in_time(meter.measure())
                self._note_lags(link, backlog, counted)
                if not self._is_resender:
                    self._sweep = None
                elif sweep := self._sweep:
                    sweep.advance(backlog)
                elif not was_sweeping:  # or it might have been measured before the last image was resent
                    self._sweep = Sweep(self._steps, backlog)
                on_connected()
                await asyncio.sleep(_MEASURE_SECONDS)

    async def _stand_for_resender(self, link: Link) -> None:
        """Kafka gives a topic's only partition to one member of a group: that gateway alone sends again."""
        consumer = link.consumer(group=f"{self._settings.prefix}.gateways")
        async with link.joined(consumer, self._topics.dead):
            while True:
                consumer.pause(*consumer.assignment())
                self._is_resender = any(key.partition == 0 for key in consumer.assignment())
                await in_time(consumer.getmany(timeout_ms=1000), link.joining_seconds)  # raises its faults

    def _note_lags(self, link: Link, backlog: Backlog, counted: Counter[str]) -> None:
        lags = {
            (name, lane): backlog.lag(self._topics.read_by(name, lane)) for name in READERS for lane in LANES
        }
        for labels, lag in lags.items():
            CONSUMER_LAG.labels(*labels).set(lag)
        with self._changed:
            self._linked, self._lags = (link, asyncio.get_running_loop()), lags
            self._sent -= counted
            self._changed.notify_all()

    def _has_room(self, lane: str, limit: int) -> bool:
        lags = self._lags
        return bool(lags) and sum(lags[name, lane] for name in READERS) + self._sent[lane] < limit
