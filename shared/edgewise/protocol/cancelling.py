"""Ending the gRPC calls that one thread makes, from another."""

import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol


class Call(Protocol):
    def cancel(self) -> object: ...


class Scope:
    """Once it is cancelled, each call in it ends with CancelledError, and so does any later one."""

    def __init__(self) -> None:
        self._calls: set[Call] = set()
        self._lock = threading.Lock()
        self._is_cancelled = False

    def cancel(self) -> None:
        with self._lock:
            self._is_cancelled = True
            for call in self._calls:
                call.cancel()

    @contextmanager
    def holding(self, call: Call) -> Iterator[None]:
        try:
            with self._lock:
                if self._is_cancelled:
                    raise CancelledError
                self._calls.add(call)
            yield
        except Exception:
            if self._is_cancelled:  # which no caller may take for an outage, and try again
                raise CancelledError from None
            raise
        finally:
            call.cancel()
            with self._lock:
                self._calls.discard(call)


CURRENT_SCOPE: ContextVar[Scope | None] = ContextVar("scope", default=None)
