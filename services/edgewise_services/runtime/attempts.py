"""Finding the message that kills a whole service, as when one worker passes a container's memory limit.

Nothing in the process survives that, so the count is kept in Kafka, in the text beside a committed offset.
It includes the attempt under way, and an owner that leaves in good order takes that one back. So whoever
finds a count above 0 follows a death, and runs the messages that may have been in hand alone, one by one.
"""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import TypeAlias

from aiokafka import TopicPartition
from aiokafka.structs import OffsetAndMetadata

Offsets: TypeAlias = Mapping[TopicPartition, int]
Commits: TypeAlias = Mapping[TopicPartition, OffsetAndMetadata]

#: One in company, which proves nothing, and two alone, of which one may be the machine's doing.
MOST_DEATHS = 3


@dataclass
class _Place:
    offset: int
    #: How often a service died with the message at `offset` in hand.
    deaths: int
    #: The offset after the last message that may have been in hand with it.
    suspects_end: int


class Attempts:
    """One reader's place in each of its partitions. Methods that change a place return what to commit."""

    def __init__(self, most_in_hand: int) -> None:
        self._most_in_hand = most_in_hand
        self._places: dict[TopicPartition, _Place] = {}

    def take_over(self, committed: Commits, starts: Offsets, ends: Offsets) -> Commits:
        for key, (offset, count) in committed.items():
            is_there = starts[key] <= offset < ends[key]
            deaths = int(count) if is_there and (count or "").isdecimal() else 0
            offset = offset if starts[key] <= offset <= ends[key] else starts[key]
            suspects_end = min(offset + self._most_in_hand, ends[key]) if deaths else offset
            self._places[key] = _Place(offset, deaths, suspects_end)
        return {key: self._commit(key, max(1, self._places[key].deaths)) for key in committed}

    def suspected(self) -> set[TopicPartition]:
        """The partitions whose next message has to run alone."""
        return {key for key, place in self._places.items() if place.deaths}

    def are_used_up(self, key: TopicPartition) -> bool:
        return self._places[key].deaths >= MOST_DEATHS

    def begin_alone(self, key: TopicPartition) -> Commits:
        return {key: self._commit(key, self._places[key].deaths + 1)}

    def advance(self, ends: Offsets) -> Commits:
        """The messages before `ends` are done with."""
        moved = {}
        for key, end in ends.items():
            place = self._places.setdefault(key, _Place(-1, 0, 0))
            if end > place.offset:
                place.offset, place.deaths = end, int(end < place.suspects_end)
                moved[key] = self._commit(key, 1)
        return moved

    def hand_over(self) -> Commits:
        commits = {key: self._commit(key, place.deaths) for key, place in self._places.items()}
        self._places.clear()
        return commits

    def _commit(self, key: TopicPartition, count: int) -> OffsetAndMetadata:
        return OffsetAndMetadata(self._places[key].offset, str(count))


class Turns:
    """Batches run side by side, but a suspect has the process to itself, so that any blame is its own."""

    def __init__(self) -> None:
        self._door = asyncio.Lock()
        self._running = 0
        self._idle = asyncio.Event()
        self._idle.set()

    @asynccontextmanager
    async def taken(self, *, alone: bool) -> AsyncIterator[None]:
        async with self._door:
            if alone:
                await self._idle.wait()
                yield
                return
            self._running += 1
            self._idle.clear()
        try:
            yield
        finally:
            self._running -= 1
            if not self._running:
                self._idle.set()
