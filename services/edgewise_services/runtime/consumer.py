"""The Kafka loop. `_Reader._process` has the order of work, output and commit."""

import asyncio
import logging
from collections import deque
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field
from itertools import takewhile

from aiokafka import ConsumerRebalanceListener, ConsumerRecord, TopicPartition
from aiokafka.errors import CommitFailedError, IllegalStateError
from aiokafka.structs import OffsetAndMetadata

from edgewise.errors import InvalidInputError, LimitError
from edgewise_services.runtime.attempts import Attempts, Turns
from edgewise_services.runtime.kafka import Link, in_time, together

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.25
_DRAIN_SECONDS = 5


@dataclass(frozen=True)
class Output:
    """A message to send, because of the one that was read."""

    cause: ConsumerRecord
    topic: str
    key: str
    value: bytes
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Subscription:
    topic: str
    #: Yields the outputs that are to leave together. If it raises, the messages come again.
    handle: Callable[[Sequence[ConsumerRecord]], AsyncIterator[Sequence[Output]]]
    batch_size: int = 1
    batches_in_flight: int = 1
    #: The dead letter for a message whose output is too large, or that keeps killing the service.
    #: Without it, no attempts are counted.
    give_up: Callable[[ConsumerRecord, Exception], Output] | None = None


@dataclass
class _Batch:
    records: Sequence[ConsumerRecord]
    #: By partition, the offset that follows it.
    ends: Mapping[TopicPartition, int]
    #: It is one message, which was in hand when a service died.
    is_suspect: bool
    is_durable: bool = False
    task: "asyncio.Task[None]" = field(init=False)


async def consume(link: Link, subscriptions: Sequence[Subscription], on_joined: Callable[[], None]) -> None:
    """Each topic has a consumer of its own, so that a backlog on one never delays another."""
    turns = Turns()
    readers = [_Reader(link, subscription, turns) for subscription in subscriptions]
    async with AsyncExitStack() as stack:
        for reader in readers:
            await stack.enter_async_context(link.joined(reader.consumer, reader.topic, reader))
        on_joined()
        await together(*(reader.run() for reader in readers))


class _Reader(ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(self, link: Link, subscription: Subscription, turns: Turns) -> None:
        self.topic = subscription.topic
        self.consumer = link.consumer(group=self.topic)
        self._link, self._subscription, self._turns = link, subscription, turns
        self._attempts = Attempts(subscription.batch_size * subscription.batches_in_flight)
        self._newly_assigned: list[TopicPartition] = []
        self._in_flight: deque[_Batch] = deque()  # in the order of their offsets
        self._committing = asyncio.Lock()

    async def run(self) -> None:
        try:
            while True:
                await self._take_over()
                await self._take()
                while self._in_flight and self._in_flight[0].task.done():
                    self._in_flight[0].task.result()
                    self._in_flight.popleft()
        finally:
            with suppress(Exception):  # what is left unfinished comes again
                await self._hand_over()

    async def on_partitions_revoked(self, revoked: object) -> None:
        await self._hand_over()

    def on_partitions_assigned(self, assigned: set[TopicPartition]) -> None:
        if self._subscription.give_up:
            self.consumer.pause(*assigned)
            self._newly_assigned = list(assigned)

    async def _process(self, batch: _Batch) -> None:
        """A crash between any two steps repeats work, and loses none."""
        async with self._turns.taken(alone=batch.is_suspect):
            # 1. Count a suspect's attempt before it starts, since it may take the whole service down.
            verdict = await self._count_attempt(batch) if batch.is_suspect else None
            # 2. Do the work, and wait until the brokers have each of its outputs.
            if verdict:
                await self._send_dead_letter(batch.records[0], verdict)
            else:
                async for outputs in self._subscription.handle(batch.records):
                    await together(*map(self._send, outputs))
            batch.is_durable = True
            # 3. Commit, but never past an earlier batch that is unfinished or has failed.
            async with self._committing:
                durable = takewhile(lambda each: each.is_durable, self._in_flight)
                ends = {key: end for each in durable for key, end in each.ends.items()}
                await self._commit(self._attempts.advance(ends))

    async def _count_attempt(self, batch: _Batch) -> Exception | None:
        """Returns the reason to give up, if it has had its attempts."""
        (partition,) = batch.ends
        if self._attempts.are_used_up(partition):
            return InvalidInputError(
                "processing it killed the whole service, also alone: it may need more memory"
            )
        async with self._committing:
            await self._commit(self._attempts.begin_alone(partition))
        return None

    async def _send(self, output: Output) -> None:
        try:
            await self._link.send(output.topic, output.key, output.value, **output.headers)
        except LimitError as error:
            await self._send_dead_letter(output.cause, error)

    async def _send_dead_letter(self, record: ConsumerRecord, error: Exception) -> None:
        if not self._subscription.give_up:
            raise error
        letter = self._subscription.give_up(record, error)
        await self._link.send(letter.topic, letter.key, letter.value, **letter.headers)

    async def _commit(self, offsets: Mapping[TopicPartition, OffsetAndMetadata]) -> None:
        try:
            if offsets:
                await in_time(self.consumer.commit(dict(offsets)))
        except (CommitFailedError, IllegalStateError) as error:  # the group has moved on
            log.warning("could not commit on %s, so some messages will come again: %s", self.topic, error)

    async def _take(self) -> None:
        """Start on another batch, if there is room for it and one comes soon."""
        suspects, subscription = self._attempts.suspected(), self._subscription
        if len(self._in_flight) >= (1 if suspects else subscription.batches_in_flight):
            await asyncio.wait([self._in_flight[0].task], timeout=_POLL_SECONDS)
            return
        size = 1 if suspects else subscription.batch_size
        fetch = self.consumer.getmany(timeout_ms=_POLL_SECONDS * 1000, max_records=size)
        if fetched := await in_time(fetch, self._link.joining_seconds):
            ends = {key: records[-1].offset + 1 for key, records in fetched.items()}
            records = [record for records in fetched.values() for record in records]
            batch = _Batch(records, ends, is_suspect=not suspects.isdisjoint(ends))
            batch.task = asyncio.create_task(self._process(batch))
            self._in_flight.append(batch)

    async def _take_over(self) -> None:
        """Learn how the last owner of new partitions left them, and note that they are being worked on."""
        if not (partitions := self._newly_assigned):
            return
        committed = await self._link.committed(self.topic, partitions)
        starts, ends = await self._link.bounds(self.consumer, partitions)
        async with self._committing:
            if partitions is self._newly_assigned:  # or they were revoked meanwhile
                self._newly_assigned = []
                await self._commit(self._attempts.take_over(committed, starts, ends))
                self.consumer.resume(*self.consumer.assignment().intersection(partitions))

    async def _hand_over(self) -> None:
        """Finish what is in hand, so that the next owner need not repeat it, and clear it of suspicion."""
        self._newly_assigned = []
        if tasks := [batch.task for batch in self._in_flight]:
            await asyncio.wait(tasks, timeout=_DRAIN_SECONDS)
        for batch in self._in_flight:
            batch.task.cancel()
        self._in_flight.clear()
        async with self._committing:
            await in_time(self._commit(self._attempts.hand_over()), _DRAIN_SECONDS)
