"""Staying on Kafka through outages.

Its clients can hang for good after one, so any lasting fault ends the link, and a new link goes on from the
committed offsets.
"""

import asyncio
import logging
import signal
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from aiokafka.errors import (
    KafkaError,
)

from edgewise.errors import EdgewiseError, UnavailableError
from edgewise_services.runtime.cluster_settings import KafkaSettings
from edgewise_services.runtime.kafka import (
    DEADLINE_SECONDS,
    Link,
    client_options,
    in_time,
    linked,
    started,
    together,
)

log = logging.getLogger(__name__)

Work = Callable[[Link], Coroutine[Any, Any, None]]
_PROBE_SECONDS = 2
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.25, 5


def run_on_kafka(settings: KafkaSettings, work: Work) -> None:
    """Run `work`, and again after any fault, until SIGTERM or Ctrl-C cancels it."""
    client_options(settings)  # a bad certificate is no passing fault
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)  # it repeats itself ten times a second
    asyncio.run(_until_stopped(settings, work))


async def _until_stopped(settings: KafkaSettings, work: Work) -> None:
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    loop.set_exception_handler(lambda _, context: log.debug("left by an ended link: %s", context))
    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, stop.set)
    pause, last_fault = _FIRST_PAUSE_SECONDS, ""
    while not stop.is_set():
        began = time.monotonic()
        attempt = asyncio.create_task(_attempt(settings, work))
        await asyncio.wait([attempt, asyncio.create_task(stop.wait())], return_when=asyncio.FIRST_COMPLETED)
        attempt.cancel()
        await asyncio.wait([attempt])
        await _end_other_tasks()
        if time.monotonic() - began > 2 * DEADLINE_SECONDS:
            pause, last_fault = _FIRST_PAUSE_SECONDS, ""
        if not attempt.cancelled() and (fault := attempt.exception()) and str(fault) != last_fault:
            _log_fault(fault, settings)
            last_fault = str(fault)
        with suppress(TimeoutError):
            await asyncio.wait_for(stop.wait(), pause)
        pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)


async def _attempt(settings: KafkaSettings, work: Work) -> None:
    async with linked(settings) as link:
        await together(work(link), _probe(link))


async def _probe(link: Link) -> None:
    """An idle consumer would never notice that all brokers, or the topics, are gone."""
    consumer = link.consumer()  # its own connections, where no request waits behind a slow write
    async with started(consumer, consumer.stop):
        while True:
            await asyncio.sleep(_PROBE_SECONDS)
            if link.topics.dead not in await in_time(consumer.topics()):  # it tries each broker in turn
                raise UnavailableError("the topics are gone from Kafka")


async def _end_other_tasks() -> None:
    while tasks := asyncio.all_tasks() - {asyncio.current_task()}:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks, timeout=0.1)


def _log_fault(fault: BaseException, settings: KafkaSettings) -> None:
    if isinstance(fault, KafkaError):
        log.warning("Kafka at %s failed, and will be tried again: %s", settings.servers, fault)
    elif isinstance(fault, UnavailableError):
        log.warning("paused, and will try again: %s", fault)
    else:
        log.error("cannot go on: %s", fault, exc_info=None if isinstance(fault, EdgewiseError) else fault)
