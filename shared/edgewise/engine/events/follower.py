"""A thread that keeps up with the event log."""

import math
import threading
from collections.abc import Callable

from edgewise.runtime.periodic import Periodic
from edgewise.store.catalogue.database import Catalogue

_RETRY_SECONDS = 0.25


class Follower:
    """Calls `catch_up` whenever the log may have grown, and again after any fault."""

    def __init__(self, name: str, catalogue: Catalogue, catch_up: Callable[[], object]) -> None:
        self._catalogue = catalogue
        self._catch_up = catch_up
        self._stopped = threading.Event()
        self._job = Periodic(name, self._follow, _RETRY_SECONDS)

    def stop(self) -> None:
        self._stopped.set()
        self._catalogue.wake()
        self._job.stop()

    def _follow(self) -> None:
        for _ in self._catalogue.changes(math.inf):
            if self._stopped.is_set():
                return
            self._catch_up()
