"""Calls on threads of their own."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from threading import Thread
from typing import Any, TypeVar

from edgewise.runtime.workers import available_cores

T = TypeVar("T")
R = TypeVar("R")

#: More threads than this would mostly wait for the GIL.
_MOST_THREADS = 4


def in_background(function: Callable[..., T], *arguments: Any) -> Future[T]:
    """Unlike an executor, it still works for a caller's threads once the main thread has ended."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(function(*arguments))
        except BaseException as error:
            future.set_exception(error)

    Thread(target=run).start()
    return future


def on_all_cores(function: Callable[[Sequence[T]], list[R]], items: Sequence[T], fewest: int = 1) -> list[R]:
    """`function` of `items`, which gives a result for each. Each core takes a share of at least `fewest`.

    It pays where `function` spends its time in a few long calls that release the GIL.
    """
    if not items:
        return []
    count = max(1, min(available_cores(), _MOST_THREADS, len(items) // fewest))
    others = [in_background(function, items[first::count]) for first in range(1, count)]
    shares = [function(items[::count]), *(share.result() for share in others)]
    return [shares[place % count][place // count] for place in range(len(items))]
