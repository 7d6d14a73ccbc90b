"""Limits on calls under way. Each slow kind has its own, so that it cannot crowd out the others."""

import asyncio
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel

from edgewise.errors import OverloadedError
from edgewise.protocol.limits import MAX_CONCURRENT_QUERIES, MAX_MESSAGE_BYTES
from edgewise_services.web.forms import Body, form_boundary, unpack_form
from edgewise_services.web.refusals import StalledError, TooLargeError

MAX_UPLOAD_BYTES = 256 << 20
MAX_UPLOADS = 32
MAX_DOWNLOADS = 8
MAX_VIDEO_DECODERS = 2  # each is a process; further uploaded videos wait their turn
MAX_WAITING = 64
SILENCE_SECONDS = 30.0


@dataclass
class Bulkhead:
    """The limits on one kind of call. Only the event loop uses it, so it needs no lock."""

    calls: str
    places: int
    body_bytes: int = 0
    total_bytes: int = 0
    _taken: int = 0
    _held_bytes: int = 0

    @contextmanager
    def place(self) -> Iterator[None]:
        if self._taken >= self.places:
            raise OverloadedError(f"{self.places} {self.calls} are under way already: try again shortly")
        self._taken += 1
        try:
            yield
        finally:
            self._taken -= 1

    @asynccontextmanager
    async def body(self, request: Request, asked: BaseModel | None = None) -> AsyncIterator[Body]:
        """A place, and the body in pieces. While it arrives, it holds no thread and only the bytes so far.

        With the request's parameters as `asked`, the body may be a form, whose fields are added to them.
        """
        self._check_size(int(request.headers.get("content-length", 0)))
        pieces = Body()
        size = 0
        with self.place():
            try:
                async for piece in _arriving(request):
                    pieces.append(piece)
                    size += len(piece)
                    self._held_bytes += len(piece)
                    self._check_size(size)
                    if self._held_bytes > self.total_bytes:
                        raise OverloadedError(f"too many large {self.calls} are under way: try again shortly")
                if asked and (boundary := form_boundary(request.headers.get("content-type", ""))):
                    pieces = await run_in_threadpool(unpack_form, pieces, boundary, asked)
                yield pieces
            finally:
                self._held_bytes -= size

    def _check_size(self, size: int) -> None:
        if size > self.body_bytes:
            raise TooLargeError(f"the body has {size:,} bytes or more, but the limit is {self.body_bytes:,}")


class Bulkheads:
    def __init__(self) -> None:
        self.queries = Bulkhead("queries", MAX_CONCURRENT_QUERIES, MAX_MESSAGE_BYTES, 8 * MAX_MESSAGE_BYTES)
        self.uploads = Bulkhead("uploads", MAX_UPLOADS, MAX_UPLOAD_BYTES, 2 * MAX_UPLOAD_BYTES)
        self.video_decoders = threading.Semaphore(MAX_VIDEO_DECODERS)
        self.downloads = Bulkhead("downloads", MAX_DOWNLOADS)
        self.waiting = Bulkhead("waiting calls", MAX_WAITING)


async def _arriving(request: Request) -> AsyncIterator[bytes]:
    stream = request.stream()
    try:
        while piece := await asyncio.wait_for(anext(stream), SILENCE_SECONDS):
            yield piece
    except TimeoutError:
        raise StalledError(f"no more of the body came for {SILENCE_SECONDS:g} seconds") from None
