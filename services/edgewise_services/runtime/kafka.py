"""One connection to Kafka, with a deadline on every call. It outlasts the loss of one broker of several."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, ConsumerRebalanceListener, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import (
    CoordinatorNotAvailableError,
    KafkaError,
    KafkaTimeoutError,
    MessageSizeTooLargeError,
    TopicAlreadyExistsError,
    for_code,
)
from aiokafka.structs import OffsetAndMetadata

from edgewise.errors import InvalidInputError, LimitError, UnavailableError
from edgewise_services.runtime.cluster_settings import KafkaSettings
from edgewise_services.runtime.topics import Topics

T = TypeVar("T")

DEADLINE_SECONDS = 20  # outlasts the election of new leaders, which takes up to 14 s
_REQUEST_SECONDS = 4  # after this a silent broker is passed over for another
REBALANCE_SECONDS = 30
_CLOSING_SECONDS = 2
_RETRY_SECONDS = 0.2


@dataclass(frozen=True)
class Link:
    """The clients of one connection. After a lasting fault they are all replaced."""

    settings: KafkaSettings
    topics: Topics
    admin: AIOKafkaAdminClient
    producer: AIOKafkaProducer

    async def send(self, topic: str, key: str, value: bytes, **headers: str) -> None:
        """Returns once every replica that is in sync has it."""
        encoded = [(name, text.encode()) for name, text in headers.items()]
        try:
            await in_time(self.producer.send_and_wait(topic, value, key.encode(), headers=encoded))
        except MessageSizeTooLargeError:
            raise LimitError(f"its message of {len(value):,} bytes is too large for Kafka") from None

    async def partitions(self, topics: Sequence[str]) -> list[TopicPartition]:
        described = await _retried(partial(self.admin.describe_topics, list(topics)))
        return [
            TopicPartition(topic["topic"], partition["partition"])
            for topic in described
            for partition in topic["partitions"]
        ]

    async def committed(
        self, group: str, partitions: Sequence[TopicPartition]
    ) -> dict[TopicPartition, OffsetAndMetadata]:
        """Where a partition has no commit yet, its offset is -1."""

        async def ask() -> dict[TopicPartition, OffsetAndMetadata]:
            offsets = await self.admin.list_consumer_group_offsets(group, partitions=list(partitions))
            # aiokafka drops an error of the whole group, as while its coordinator moves, and lists nothing.
            if missing := set(partitions) - set(offsets):
                raise CoordinatorNotAvailableError(f"{group} gave no offsets for {len(missing)} partitions")
            return dict(offsets)

        return await _retried(ask)

    async def bounds(
        self, consumer: AIOKafkaConsumer, partitions: Sequence[TopicPartition]
    ) -> tuple[dict[TopicPartition, int], dict[TopicPartition, int]]:
        """The offset of each partition's first message, and the one after its last."""
        starts = await _retried(partial(consumer.beginning_offsets, partitions))
        return starts, await _retried(partial(consumer.end_offsets, partitions))

    def consumer(self, group: str | None = None) -> AIOKafkaConsumer:
        return AIOKafkaConsumer(
            **client_options(self.settings),
            group_id=group,
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            session_timeout_ms=round(self.settings.session_timeout * 1000),
            heartbeat_interval_ms=round(self.settings.session_timeout * 100),
            rebalance_timeout_ms=REBALANCE_SECONDS * 1000,
            fetch_max_bytes=4 << 20,  # must arrive within the time for a request
            max_poll_interval_ms=2**31 - 1,  # the work has deadlines of its own
        )

    def joined(
        self, consumer: AIOKafkaConsumer, topic: str, listener: ConsumerRebalanceListener | None = None
    ) -> AbstractAsyncContextManager[Any]:
        """Keeps `consumer` in its group."""
        consumer.subscribe([topic], listener=listener)
        return started(consumer, consumer.stop, self.joining_seconds)

    @property
    def joining_seconds(self) -> float:
        return self.settings.session_timeout + REBALANCE_SECONDS + DEADLINE_SECONDS


async def in_time(call: Awaitable[T], seconds: float = DEADLINE_SECONDS) -> T:
    try:
        async with asyncio.timeout(seconds):
            return await call
    except TimeoutError:
        raise UnavailableError(f"Kafka did not answer within {seconds:g} seconds") from None


async def together(*jobs: Coroutine[Any, Any, None]) -> None:
    """Run all, until one of them fails."""
    try:
        async with asyncio.TaskGroup() as group:
            for job in jobs:
                group.create_task(job)
    except ExceptionGroup as faults:
        raise faults.exceptions[0] from None


@asynccontextmanager
async def started(
    client: Any, stop: Callable[[], Coroutine[Any, Any, None]], seconds: float = DEADLINE_SECONDS
) -> AsyncIterator[Any]:
    try:
        await in_time(client.start(), seconds)
        yield client
    finally:
        await asyncio.wait([asyncio.create_task(stop())], timeout=_CLOSING_SECONDS)


def client_options(settings: KafkaSettings) -> dict[str, Any]:
    tls = _tls_context(settings) if settings.tls or settings.tls_ca or settings.tls_cert else None
    return {
        "bootstrap_servers": [server.strip() for server in settings.servers.split(",")],
        "client_id": settings.prefix,
        "request_timeout_ms": _REQUEST_SECONDS * 1000,
        "security_protocol": ("SASL_" if settings.username else "") + ("SSL" if tls else "PLAINTEXT"),
        "ssl_context": tls,
        "sasl_mechanism": settings.sasl_mechanism,
        "sasl_plain_username": settings.username,
        "sasl_plain_password": settings.password and settings.password.get_secret_value(),
    }


@asynccontextmanager
async def linked(settings: KafkaSettings) -> AsyncIterator[Link]:
    """Connects, and creates the topics that are missing."""
    options = client_options(settings)
    async with AsyncExitStack() as stack:
        admin = AIOKafkaAdminClient(**options)
        await stack.enter_async_context(started(admin, admin.close))
        await _retried(partial(_create_topics, admin, Topics(settings)))
        producer = AIOKafkaProducer(**options, enable_idempotence=True, max_batch_size=512 << 10)
        await stack.enter_async_context(started(producer, producer.stop))
        yield Link(settings, Topics(settings), admin, producer)


async def _retried(call: Callable[[], Awaitable[T]]) -> T:
    """The admin client asks a random broker, and only once. This asks until one answers, or the deadline."""

    async def repeat() -> T:
        while True:
            try:
                return await call()
            except KafkaError as error:
                if not (error.retriable or isinstance(error, KafkaTimeoutError)):
                    raise
            await asyncio.sleep(_RETRY_SECONDS)

    return await in_time(repeat())


async def _create_topics(admin: AIOKafkaAdminClient, topics: Topics) -> None:
    while True:  # a broker lists a new topic only a moment later
        present = await admin.list_topics()
        if not (missing := [topic for topic in topics.definitions() if topic.name not in present]):
            return
        for name, code, reason in (await admin.create_topics(missing)).topic_errors:
            if code and for_code(code) is not TopicAlreadyExistsError and not for_code(code).retriable:
                raise UnavailableError(f"Kafka did not create the topic {name}: {reason}")
        await asyncio.sleep(0.1)


def _tls_context(settings: KafkaSettings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.tls_ca)
        if settings.tls_cert:
            context.load_cert_chain(settings.tls_cert, settings.tls_key, password="")
    except OSError as error:
        raise InvalidInputError(f"a kafka.tls_* setting names no usable PEM file: {error.strerror}") from None
    return context
