"""Putting pictures on an upload stream."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from typing import Any, TypeAlias, TypeVar

from edgewise.client.results import AddResult
from edgewise.protocol.api import Api
from edgewise.v1.ingest_pb2 import UploadRequest

T = TypeVar("T")

#: A picture's details, without its bytes, and the bytes.
Prepared: TypeAlias = tuple[UploadRequest, bytes]
_PIECE_BYTES = 2 << 20


def request_from(shared: UploadRequest, **details: Any) -> UploadRequest:
    """Labels add up, and the rest replaces what all the pictures of a call have in common."""
    request = UploadRequest()
    request.CopyFrom(shared)
    if details.get("capture_time"):
        request.ClearField("capture_time")
    request.MergeFrom(UploadRequest(**details))
    return request


def send(pictures: Iterable[Prepared], api: Api) -> Iterator[AddResult]:
    def messages() -> Iterator[UploadRequest]:
        for request, data in pictures:
            request.size, request.data = len(data), data[:_PIECE_BYTES]
            yield request
            for start in range(_PIECE_BYTES, len(data), _PIECE_BYTES):
                yield UploadRequest(data=data[start : start + _PIECE_BYTES])

    with closing(api.ingest.upload(messages())) as responses:
        yield from map(AddResult.of, responses)


def batches(items: Iterable[T], count: int, memory: int, size: Callable[[T], int]) -> Iterator[list[T]]:
    """Each ends at `count` items, or once their sizes pass `memory`."""
    batch: list[T] = []
    held = 0
    for item in items:
        batch.append(item)
        held += size(item)
        if len(batch) == count or held > memory:
            yield batch
            batch, held = [], 0
    if batch:
        yield batch
