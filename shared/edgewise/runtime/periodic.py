"""A job that repeats in the background."""

import logging
import threading
import time
from collections.abc import Callable

from edgewise.errors import EdgewiseError

log = logging.getLogger(__name__)


class Periodic:
    """Runs `job` every `seconds`, and again after any fault. A slow job gets a longer rest."""

    def __init__(self, name: str, job: Callable[[], object], seconds: float, rest_ratio: float = 0) -> None:
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._repeat, args=[job, seconds, rest_ratio], name=name)
        self._thread.daemon = True
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()

    def _repeat(self, job: Callable[[], object], seconds: float, rest_ratio: float) -> None:
        rest, last_fault = min(seconds, 1), ""
        while not self._stopped.wait(rest):
            start = time.monotonic()
            try:
                job()
                last_fault = ""
            except Exception as error:
                if str(error) != last_fault and not self._stopped.is_set():
                    unexpected = not isinstance(error, EdgewiseError)
                    log.warning("%s will be tried again: %s", self._thread.name, error, exc_info=unexpected)
                last_fault = str(error)
            rest = seconds if last_fault else max(seconds, rest_ratio * (time.monotonic() - start))
