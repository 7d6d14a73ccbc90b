"""`Client` for asyncio."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Coroutine, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import Context, copy_context
from functools import partial, wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self, TypeAlias, TypeVar

from edgewise.client.remote import Client
from edgewise.errors import UnavailableError
from edgewise.protocol.cancelling import CURRENT_SCOPE, Scope
from edgewise.protocol.limits import MAX_CONCURRENT_QUERIES

P = ParamSpec("P")
T = TypeVar("T")

_Method: TypeAlias = Callable[Concatenate[Client, P], T]
#: Further calls wait their turn, so that one `gather` cannot take all of a server's places.
_CALLS_AT_ONCE = MAX_CONCURRENT_QUERIES // 2


def _awaited(method: _Method[P, T]) -> Callable[Concatenate["AsyncClient", P], Coroutine[Any, Any, T]]:
    @wraps(method)
    async def call(self: "AsyncClient", /, *args: P.args, **kwargs: P.kwargs) -> T:
        scope, context = _new_scope()
        try:
            return await _run(self._threads, context, partial(method, self._client, *args, **kwargs))
        finally:
            scope.cancel()

    return call


def _iterated(method: _Method[P, Iterable[T]]) -> Callable[Concatenate["AsyncClient", P], AsyncGenerator[T]]:
    @wraps(method)
    async def iterate(self: "AsyncClient", /, *args: P.args, **kwargs: P.kwargs) -> AsyncGenerator[T]:
        # It may wait for hours, so it has a thread of its own.
        (scope, context), thread = _new_scope(), ThreadPoolExecutor(1, "edgewise")
        try:
            values = await _run(thread, context, lambda: iter(method(self._client, *args, **kwargs)))
            while (value := await _run(thread, context, lambda: next(values, None))) is not None:
                yield value
        finally:
            scope.cancel()
            thread.shutdown(wait=False)

    return iterate


def _new_scope() -> tuple[Scope, Context]:
    scope, context = Scope(), copy_context()
    context.run(CURRENT_SCOPE.set, scope)
    return scope, context


async def _run(threads: ThreadPoolExecutor, context: Context, action: Callable[[], T]) -> T:
    try:
        running = threads.submit(context.run, action)
    except RuntimeError:
        raise UnavailableError("this AsyncClient is closed") from None
    return await asyncio.wrap_future(running)


class AsyncClient:
    """The methods of `Client`, to be awaited. Those that give iterators are for `async for`.

    They are `Client`'s own, run in threads, since they also read files and decode pictures. Cancelling one
    ends its call to the server.
    """

    def __init__(self, address: str, *, key: str | None = None, tls: bool | str | Path = False) -> None:
        self._client = Client(address, key=key, tls=tls)
        self._threads = ThreadPoolExecutor(_CALLS_AT_ONCE, "edgewise")

    async def close(self) -> None:
        self._threads.shutdown(wait=False)
        await asyncio.to_thread(self._client.close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    add = _awaited(Client.add)
    search = _awaited(Client.search)
    get = _awaited(Client.get)
    picture = _awaited(Client.picture)
    embeddings = _awaited(Client.embeddings)
    images = _iterated(Client.images)
    tracks = _iterated(Client.tracks)
    track = _awaited(Client.track)
    duplicates = _awaited(Client.duplicates)
    update = _awaited(Client.update)
    delete = _awaited(Client.delete)
    prune = _awaited(Client.prune)
    replay = _awaited(Client.replay)
    status = _awaited(Client.status)
    reindex = _awaited(Client.reindex)
    add_alert = _awaited(Client.add_alert)
    alerts = _awaited(Client.alerts)
    remove_alert = _awaited(Client.remove_alert)
    watch_alerts = _iterated(Client.watch_alerts)
