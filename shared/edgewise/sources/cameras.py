"""Live cameras, each read by a child process, so that no fault of one touches another or the service."""

import logging
import subprocess
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal, Self

from edgewise.errors import InvalidInputError, NotFoundError, UnavailableError
from edgewise.runtime.children import Child, ChildLostError
from edgewise.sources.camera import Camera
from edgewise.sources.reports import LONGEST_BACKOFF, Backoff, Report
from edgewise.sources.shots import Shot, ShotQueue

__all__ = ["Camera", "CameraStatus", "Cameras"]

log = logging.getLogger(__name__)

_START_SECONDS = 90  # the first run compiles the tracker


@dataclass
class CameraStatus:
    name: str
    state: Literal["connecting", "live", "reconnecting"] = "connecting"
    last_error: str | None = None
    """It stays after the camera has recovered."""
    last_frame: datetime | None = None
    """When it last gave a picture to store."""
    seen: int = 0
    """Frames that the camera sent."""
    unchanged: int = 0
    """Frames that were looked at, and gave nothing to store."""
    skipped: int = 0
    """Pictures that gave way to newer ones before they were taken."""
    taken: int = 0
    failures: int = 0
    """Failed or lost connections, and crashes."""


class Cameras:
    """Running cameras, each with a queue of what waits to be stored. Safe for threads."""

    def __init__(self, cameras: Iterable[Camera] = ()) -> None:
        self._changed = threading.Condition()
        self._readers: dict[str, _Reader] = {}
        self._statuses: dict[str, CameraStatus] = {}
        self._queues: dict[str, ShotQueue] = {}
        self._held: set[str] = set()
        self._closed = False
        try:
            for camera in cameras:
                self.start(camera)
        except BaseException:
            self.close()
            raise

    def start(self, camera: Camera) -> None:
        """Returns at once: `status` tells how connecting goes."""
        with self._changed:
            if camera.name in self._readers:
                raise InvalidInputError(f"two cameras are named {camera.name}")
            status = self._statuses[camera.name] = CameraStatus(camera.name)
            self._readers[camera.name] = _Reader(camera, lambda report: self._receive(status, report))

    def stop(self, name: str) -> None:
        with self._changed:
            if name not in self._readers:
                raise NotFoundError(f"no camera named {name} is running")
            reader = self._readers.pop(name)
            del self._statuses[name]
            self._queues.pop(name, None)
        reader.stop()

    def take(self, timeout: float | None = None, hold: bool = False) -> Shot | None:
        """The next shot of the camera that has waited longest. None after `timeout`, or once closed.

        With `hold`, nobody gets another of that camera until `release`, so they are stored in order.
        """
        with self._changed:
            self._changed.wait_for(lambda: self._queues.keys() - self._held or self._closed, timeout)
            name = next((name for name in self._queues if name not in self._held), None)
            if name is None:
                return None
            queue = self._queues.pop(name)
            shot = queue.take()
            if queue:
                self._queues[name] = queue
            if hold:
                self._held.add(name)
            self._statuses[name].taken += bool(shot.jpeg)
            return shot

    def release(self, name: str) -> None:
        with self._changed:
            self._held.discard(name)
            self._changed.notify()

    def status(self) -> list[CameraStatus]:
        with self._changed:
            return [replace(status) for status in self._statuses.values()]

    def close(self) -> None:
        for name in list(self._readers):
            self.stop(name)
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _receive(self, status: CameraStatus, report: Report) -> None:
        with self._changed:
            if self._statuses.get(status.name) is not status:
                return  # stopped meanwhile
            _note(status, report)
            for shot in report.shots:
                status.skipped += self._queues.setdefault(status.name, ShotQueue()).put(shot)
                self._changed.notify()


def _note(status: CameraStatus, report: Report) -> None:
    status.seen += report.seen
    status.unchanged += report.unchanged
    status.skipped += report.skipped
    for shot in report.shots:
        if shot.jpeg and shot.captured:
            status.last_frame = max(shot.captured, status.last_frame or shot.captured)
    if report.error:
        if (status.state, status.last_error) != ("reconnecting", report.error):
            log.warning("camera %s is reconnecting: %s", status.name, report.error)
        status.state, status.last_error = "reconnecting", report.error
        status.failures += 1
    if report.live and status.state != "live":
        log.info("camera %s is live", status.name)
        status.state = "live"


class _Reader:
    """Keeps one camera's process running. The process reconnects by itself; this replaces it if it fails."""

    def __init__(self, camera: Camera, receive: Callable[[Report], None]) -> None:
        self._settings, self._receive = camera.capture_settings(), receive
        # FFmpeg's messages and tracebacks quote the URL.
        self._child = Child("edgewise.sources.capture", stderr=subprocess.DEVNULL)
        self._thread = threading.Thread(target=self._read, name=f"camera {camera.name}", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._child.retire()
        self._thread.join()

    def _read(self) -> None:
        backoff = Backoff()
        with suppress(UnavailableError):  # the child was retired
            while True:
                started = time.monotonic()
                self._receive(Report(error=self._relay_reports()))
                self._child.retired.wait(backoff.after(time.monotonic() - started))
        self._child.stop()

    def _relay_reports(self) -> str:
        """Pass on what a new process reports until it is lost, and say what became of it."""
        stall = self._settings.stall_seconds
        try:
            self._receive(self._child.ask(self._settings, _START_SECONDS + stall))
            while True:
                self._receive(self._child.next_reply(2 * stall + LONGEST_BACKOFF))
        except ChildLostError as loss:
            return (
                "the decoder hung" if loss.hung else f"the decoder crashed (exit status {loss.exit_status})"
            )
        except OSError as error:
            return f"the decoder could not be started: {error.strerror}"
