"""A pool of replaceable worker processes, with deadlines."""

import contextlib
import itertools
import os
import pickle
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from edgewise.errors import EdgewiseError, InvalidInputError, UnavailableError
from edgewise.runtime.children import Child, ChildLostError

T = TypeVar("T")

DEADLINE_SECONDS = 120
WARM_UP_SECONDS = 900


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class WorkerLostError(InvalidInputError):
    """A job killed its worker, or outran its deadline."""


@dataclass(order=True)
class _Job:
    rank: tuple[int, int]
    call: Callable[[], Any] | None = field(default=None, compare=False)
    warm_up: "partial[None] | None" = field(default=None, compare=False)
    future: Future[Any] = field(default_factory=Future, compare=False)


class Workers:
    """Runs picklable calls in up to `count` processes, which start only when there is work for them."""

    def __init__(self, count: int | None = None, deadline: float = DEADLINE_SECONDS) -> None:
        if count is not None and count < 1:
            raise InvalidInputError(f"there must be at least one worker, not {count}")
        self.count = count or available_cores()
        self._deadline = deadline
        self._jobs: queue.PriorityQueue[_Job] = queue.PriorityQueue()
        self._order = itertools.count()
        self._threads: dict[_Worker, threading.Thread] = {}
        self._unfinished = 0
        self._closed = False
        self._lock = threading.Lock()

    def submit(
        self, call: Callable[[], T], *, urgent: bool = False, warm_up: "partial[None] | None" = None
    ) -> Future[T]:
        """Queue `call`. A worker first runs `warm_up`, once in its life and outside the deadline."""
        job = _Job((not urgent, next(self._order)), call, warm_up)
        with self._lock:
            if self._closed:
                raise UnavailableError("Edgewise is shutting down")
            self._unfinished += 1
            if len(self._threads) < min(self._unfinished, self.count):
                worker = _Worker(speaks=not self._threads)
                self._threads[worker] = threading.Thread(target=self._serve, args=[worker], daemon=True)
                self._threads[worker].start()
            self._jobs.put(job)
        return job.future

    def close(self) -> None:
        """Stop at once. Unfinished jobs raise UnavailableError."""
        with self._lock:
            self._closed = True
        for worker in self._threads:
            self._jobs.put(_Job((2, next(self._order))))
            worker.retire()
        for thread in self._threads.values():
            thread.join()

    def _serve(self, worker: "_Worker") -> None:
        while (job := self._jobs.get()).call:
            try:
                outcome = self._run(worker, job.call, job.warm_up)
            except EdgewiseError as error:
                outcome = error
            with self._lock:
                self._unfinished -= 1
            if job.future.set_running_or_notify_cancel():
                settle = job.future.set_exception if isinstance(outcome, Exception) else job.future.set_result
                settle(outcome)
        worker.stop()

    def _run(self, worker: "_Worker", call: Callable[[], T], warm_up: "partial[None] | None") -> T:
        # One loss may be the machine's doing. A second, alone in a new process, is the job's.
        with contextlib.suppress(WorkerLostError):
            worker.warm(warm_up)
            return worker.run(call, self._deadline)
        worker.warm(warm_up)
        return worker.run(call, self._deadline)


class _Worker(Child):
    """One worker process, and what it has warmed up for."""

    def __init__(self, speaks: bool) -> None:
        # Notices, such as compiling, are said once.
        super().__init__("edgewise.runtime.worker", "WARNING" if speaks else "ERROR")
        self._warmed: set[bytes] = set()

    def warm(self, call: Callable[[], Any] | None) -> None:
        call = call or int  # at the least, prove that a worker can start
        if (key := pickle.dumps(call)) not in self._warmed:
            try:
                self.run(call, WARM_UP_SECONDS)
            except (InvalidInputError, OSError) as error:
                raise UnavailableError(f"a worker could not start: {error}") from None
            self._warmed.add(key)

    def run(self, call: Callable[[], T], deadline: float) -> T:
        try:
            reply: T = self.ask(call, deadline)
        except ChildLostError as loss:
            self._warmed.clear()
            raise WorkerLostError(
                f"processing it took more than {deadline:g} seconds"
                if loss.hung
                else f"it crashed its worker (exit status {loss.exit_status})"
            ) from None
        if isinstance(reply, EdgewiseError):
            raise reply
        return reply
