"""Users' bytes are opened only in workers, which may crash, and within one memory budget."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple, TypeVar

from edgewise.imaging.decode import decode, decode_with_detail, decoded_bytes
from edgewise.imaging.working import encode_working
from edgewise.runtime.arithmetic import on_one_thread
from edgewise.runtime.budget import Budget
from edgewise.runtime.workers import Workers
from edgewise.v1.features_pb2 import Features
from edgewise.vision.arrays import Array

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
    #: The fine keypoints of a large photo.
    detail: Features | None = None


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


def to_working(data: bytes, with_detail: bool = False) -> Working:
    start = time.perf_counter()
    decoded, grey = decode_with_detail(data) if with_detail else (decode(data), None)
    detail = None if grey is None else _detail(grey)
    captured = None
    if decoded.captured:
        with suppress(OverflowError, ValueError):
            captured = decoded.captured.timestamp()  # with no offset, this reads it as local time
    jpeg = encode_working(decoded.pixels)
    return Working(jpeg, decoded.width, decoded.height, captured, time.perf_counter() - start, detail)


@on_one_thread()
def _detail(grey: Array) -> Features:
    from edgewise.analysis.features.detail import (
        packed_detail,  # a gateway that sees no large photo is spared it
    )

    return packed_detail(grey)
