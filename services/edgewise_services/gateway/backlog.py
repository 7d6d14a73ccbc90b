"""What the topics' offsets tell: how far behind each stage is, and when an image must have been lost."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from aiokafka import AIOKafkaConsumer

from edgewise.protocol.ids import version_at
from edgewise_services.runtime.kafka import Link


class Span(NamedTuple):
    """A partition's messages from `done` up to `end` are still to be handled."""

    done: int
    end: int


class Backlog(NamedTuple):
    #: When the measuring began, as a version.
    version: int
    #: By topic, then by partition.
    spans: Mapping[str, Mapping[int, Span]]

    def lag(self, topic: str) -> int:
        return sum(span.end - span.done for span in self.spans[topic].values())


class Meter:
    def __init__(self, link: Link, consumer: AIOKafkaConsumer, topics: Sequence[str]) -> None:
        self._link = link
        self._consumer = consumer
        self._topics = list(topics)

    async def measure(self) -> Backlog:
        """The ends are read last, so they include all that the handled messages gave rise to."""
        version = version_at()
        partitions = await self._link.partitions(self._topics)
        groups = await asyncio.gather(
            *(
                self._link.committed(topic, [key for key in partitions if key.topic == topic])
                for topic in self._topics
            )
        )
        committed = {key: entry.offset for group in groups for key, entry in group.items()}
        starts, ends = await self._link.bounds(self._consumer, partitions)
        spans: dict[str, dict[int, Span]] = {topic: {} for topic in self._topics}
        for key in partitions:
            done = max(committed[key], starts[key])  # what retention took will never be handled
            spans[key.topic][key.partition] = Span(min(done, ends[key]), ends[key])
        return Backlog(version, spans)


class Sweep:
    """Follows the last messages of one moment down the pipeline, a step of topics at a time.

    Once they are through, whatever was sent before that moment has its outcome or is lost. So no backlog,
    however long, is ever mistaken for a loss.
    """

    def __init__(self, steps: Sequence[Sequence[str]], backlog: Backlog) -> None:
        self.version = backlog.version
        self._steps = list(steps)
        self._marked = backlog
        self.advance(backlog)

    @property
    def is_through(self) -> bool:
        return not self._steps

    def advance(self, backlog: Backlog) -> None:
        while self._steps and all(self._has_passed(topic, backlog) for topic in self._steps[0]):
            self._steps, self._marked = self._steps[1:], backlog

    def _has_passed(self, topic: str, backlog: Backlog) -> bool:
        marks = self._marked.spans[topic]
        return all(
            span.done >= min(marks.get(partition, span).end, span.end)  # a topic made anew ends earlier
            for partition, span in backlog.spans[topic].items()
        )
