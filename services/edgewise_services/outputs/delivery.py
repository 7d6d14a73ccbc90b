"""Delivering matches to one receiver, in order and at least once: its cursor moves after each arrival."""

import logging
import random
import threading
from collections.abc import Callable, Collection
from typing import Protocol

from edgewise.engine.index.outboxes import Outbox
from edgewise.errors import EdgewiseError, UnavailableError
from edgewise.runtime import metrics
from edgewise.v1.alert_pb2 import AlertMatch

log = logging.getLogger(__name__)

#: For a receiver to take a connection, and again to answer.
TIMEOUT_SECONDS = 10
#: The pause after a failure doubles from the first to the longest.
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.25, 30
_LONGEST_ASKED_PAUSE_SECONDS = 600
_JITTER = 0.25  # the share of a pause that is left to chance
_IDLE_SECONDS = 1


class DeliveryError(UnavailableError):
    """Its text goes to the log and the status, so it holds no address and no secret."""

    def __init__(self, reason: str, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class Receiver(Protocol):
    kind: str
    name: str
    #: The alerts that it wants. None stands for all.
    alerts: Collection[str] | None

    def maintain(self) -> None:
        """Keep the connection up. It is called before each delivery, and about once a second."""

    def deliver(self, match: AlertMatch) -> None: ...

    def disconnect(self) -> None: ...


class DeliveryThread:
    """There is one for each receiver, so a dead one holds up nothing else."""

    def __init__(self, outbox: Outbox, receiver: Receiver, is_my_turn: Callable[[str], bool]) -> None:
        self._outbox = outbox
        self._receiver = receiver
        self._is_my_turn = is_my_turn
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name=f"output {outbox.name}", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        """It does not wait for a receiver that hangs, whose match is sent again on the next start."""
        self._stopped.set()
        self._thread.join(1.5 * _IDLE_SECONDS)

    def _run(self) -> None:
        pause = 0.0
        while not self._stopped.is_set():
            try:
                self._step()
                pause = 0
            except Exception as error:
                self._receiver.disconnect()
                self._note_failure(error)
                pause = min(max(2 * pause, _FIRST_PAUSE_SECONDS), _LONGEST_PAUSE_SECONDS)
                asked = error.retry_after if isinstance(error, DeliveryError) else 0
                self._stopped.wait(
                    max(random.uniform(1 - _JITTER, 1) * pause, min(asked, _LONGEST_ASKED_PAUSE_SECONDS))
                )
        self._receiver.disconnect()

    def _step(self) -> None:
        outbox, receiver = self._outbox, self._receiver
        if not self._is_my_turn(self._thread.name):
            receiver.disconnect()
            self._stopped.wait(_IDLE_SECONDS)
            return
        # One at a time, so that an image that was deleted meanwhile is not sent.
        match = outbox.next_match(_IDLE_SECONDS)
        receiver.maintain()
        if match:
            if receiver.alerts is None or match.alert in receiver.alerts:
                receiver.deliver(match)
                metrics.OUTPUT_ATTEMPTS.labels(outbox.name, "delivered").inc()
            outbox.done_with(match)
        if outbox.report(""):
            log.info("the output %s works again", outbox.name)

    def _note_failure(self, error: Exception) -> None:
        if self._stopped.is_set():
            return
        metrics.OUTPUT_ATTEMPTS.labels(self._outbox.name, "failed").inc()
        is_expected = isinstance(error, EdgewiseError)
        try:
            is_news = self._outbox.report(str(error) if is_expected else "it failed: the log says why")
        except EdgewiseError:
            is_news = True
        if is_news:
            log.warning("%s will be tried again: %s", self._thread.name, error, exc_info=not is_expected)


def reason_for(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return f"it did not answer within {TIMEOUT_SECONDS} s"
    return f"it cannot be reached: {getattr(error, 'strerror', None) or type(error).__name__}"
