"""Feeding cameras' frames and tracks to the index, for as long as this gateway owns them."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from edgewise.engine.ingest.admission import Admission
from edgewise.engine.ingest.live import LiveShots
from edgewise.errors import EdgewiseError, UnavailableError
from edgewise.protocol.api import LedgerApi
from edgewise.runtime import metrics
from edgewise.runtime.periodic import Periodic
from edgewise.sources.cameras import Camera, Cameras
from edgewise.sources.shots import Shot
from edgewise.v1.ledger_pb2 import HeartbeatRequest
from edgewise.v1.status_pb2 import CameraStatus

log = logging.getLogger(__name__)

_FEEDERS = 4  # storing a frame is mostly waiting
_RETRY_SECONDS = 0.5


class CameraFeed:
    """Also this gateway's heartbeat, which reports the pipeline's lag whether or not there are cameras."""

    def __init__(
        self, gateway: str, cameras: Sequence[Camera], admission: Admission, ledger: LedgerApi
    ) -> None:
        self._gateway = gateway
        self._settings = {camera.name: camera for camera in cameras}
        self._admission = admission
        self._ledger = ledger
        self._cameras = Cameras()
        self._shots = LiveShots(admission, ledger)
        self._owned_until = 0.0
        self._refused: Counter[str] = Counter()
        self._refusals: dict[str, str] = {}
        self._counted: Counter[tuple[str, str]] = Counter()
        self._stopped = threading.Event()
        self._feeders = [
            threading.Thread(target=self._feed, daemon=True) for _ in range(_FEEDERS if cameras else 0)
        ]
        for feeder in self._feeders:
            feeder.start()
        self._heartbeat = Periodic("the heartbeat", self._beat, 1)

    def close(self) -> None:
        self._stopped.set()
        self._heartbeat.stop()
        self._cameras.close()
        for feeder in self._feeders:
            feeder.join()
        with suppress(EdgewiseError):  # lets another gateway take over without waiting for leases to run out
            self._ledger.heartbeat(HeartbeatRequest(gateway=self._gateway))

    def _beat(self) -> None:
        sent_at, statuses = time.monotonic(), self._statuses()
        request = HeartbeatRequest(
            gateway=self._gateway,
            wanted=self._settings,
            cameras=statuses,
            lags=self._admission.pipeline.lags(),
        )
        try:
            answer = self._ledger.heartbeat(request)
        except EdgewiseError:
            if time.monotonic() > self._owned_until:
                self._read_exactly(set())
            raise
        self._owned_until = sent_at + answer.lease_seconds
        self._read_exactly(set(answer.granted))

    def _read_exactly(self, names: set[str]) -> None:
        reading = {status.name for status in self._cameras.status()}
        for name in reading - names:
            self._cameras.stop(name)
            metrics.CAMERA_UP.remove(name)
            self._refused.pop(name, None)
            self._counted = Counter({key: count for key, count in self._counted.items() if key[0] != name})
        for name in names - reading:
            self._cameras.start(self._settings[name])

    def _statuses(self) -> list[CameraStatus]:
        statuses = []
        for camera in self._cameras.status():
            name, refused = camera.name, self._refused[camera.name]
            fates = {
                "unchanged": camera.unchanged,
                "skipped": camera.skipped + refused,
                "accepted": camera.taken - refused,
            }
            error = self._refusals.get(name) or (camera.last_error if camera.state != "live" else "")
            status = CameraStatus(
                name=name, state=camera.state, error=error or "", owner=self._gateway, seen=camera.seen
            )
            for fate, count in fates.items():
                setattr(status, fate, max(0, count))
                metrics.CAMERA_FRAMES.labels(name, fate).inc(max(0, count - self._counted[name, fate]))
                self._counted[name, fate] = max(count, self._counted[name, fate])
            if camera.last_frame:
                status.last_frame_time.FromDatetime(camera.last_frame)
            metrics.CAMERA_UP.labels(name).set(camera.state == "live")
            statuses.append(status)
        return statuses

    def _feed(self) -> None:
        while not self._stopped.is_set():
            if not self._may_store():
                self._stopped.wait(0.02)
            elif shot := self._cameras.take(timeout=0.1, hold=True):
                try:
                    self._admit(shot)
                finally:
                    self._cameras.release(shot.camera)

    def _may_store(self) -> bool:
        """Meanwhile shots wait in each camera's queue."""
        return time.monotonic() <= self._owned_until and self._admission.pipeline.has_room_for_frame()

    def _admit(self, shot: Shot) -> None:
        """A moving camera's next frame is as good as this one. Anything else is tried until it is stored."""
        name = shot.camera
        while True:
            try:
                self._shots.store(shot, self._settings[name].labels)
                self._refusals.pop(name, None)
                return
            except EdgewiseError as error:
                if name not in self._refusals:
                    log.warning("pictures of camera %s cannot be stored: %s", name, error)
                self._refusals[name] = str(error)
                worth_waiting = isinstance(error, UnavailableError) and (shot.track or shot.part.still)
                if not worth_waiting or self._stopped.wait(_RETRY_SECONDS):
                    self._refused[name] += bool(shot.jpeg)
                    return
