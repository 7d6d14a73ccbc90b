"""Tests wait for conditions, never for a fixed time, so that a busy machine only makes them slower."""

import time
from contextlib import suppress

from edgewise.errors import UnavailableError

PATIENCE_SECONDS = 240  # only a failing test waits this long


def wait_until(condition, seconds=PATIENCE_SECONDS):
    """The first true value of `condition()`. A long wait polls less often, to leave the cores to the work."""
    start = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - start
        assert waited < seconds, f"still waiting after {seconds} s"
        time.sleep(min(0.01 + waited / 10, 0.2))
    return value


def eventually(condition):
    """Like `wait_until`, for a condition that may meet an outage on the way."""

    def despite_outages():
        with suppress(UnavailableError):
            return condition()

    return wait_until(despite_outages)
