"""Users' bytes are opened only in workers, which may crash, and within one memory budget."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple, TypeVar

from edgewise.imaging.decode import decode, decoded_bytes
from edgewise.imaging.working import encode_working
from edgewise.runtime.budget import Budget
from edgewise.runtime.workers import Workers

T = TypeVar("T")

#: What decodes may hold at once, over all of a process's pools. Small ones never wait for it.
_MEMORY = Budget(2 << 30)
_SMALL_BYTES = 128 << 20


class Working(NamedTuple):
    jpeg: bytes
    width: int
    height: int
    #: The EXIF time, in seconds since 1970.
    captured: float | None
    seconds: float


def decoded_by(workers: Workers, function: Callable[[bytes], T], data: bytes) -> T:
    """`function(data)`, once there is memory for decoding `data`."""
    result, needed = workers.submit(partial(_if_small, function, data)).result()
    if result is not None:
        return result
    with _MEMORY.holding(needed):
        return workers.submit(partial(function, data)).result()


def _if_small(function: Callable[[bytes], T], data: bytes) -> tuple[T | None, int]:
    needed = decoded_bytes(data)
    return function(data) if needed <= _SMALL_BYTES else None, needed


def to_working(data: bytes) -> Working:
    start = time.perf_counter()
    decoded = decode(data)
    captured = None
    if decoded.captured:
        with suppress(OverflowError, ValueError):
            captured = decoded.captured.timestamp()  # with no offset, this reads it as local time
    jpeg = encode_working(decoded.pixels)
    return Working(jpeg, decoded.width, decoded.height, captured, time.perf_counter() - start)
