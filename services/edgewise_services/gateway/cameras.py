"""Feeding cameras' frames to the index, for as long as this gateway owns them."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from edgewise.engine.ingest.admission import Admission
from edgewise.errors import EdgewiseError
from edgewise.protocol.api import LedgerApi
from edgewise.protocol.ids import frame_id
from edgewise.runtime import metrics
from edgewise.runtime.periodic import Periodic
from edgewise.sources.cameras import Camera, CameraFrame, Cameras
from edgewise.v1.image_pb2 import Image
from edgewise.v1.ledger_pb2 import HeartbeatRequest
from edgewise.v1.status_pb2 import CameraStatus

log = logging.getLogger(__name__)

_FEEDERS = 4  # storing a frame is mostly waiting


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
                self._read_only(set())
            raise
        self._owned_until = sent_at + answer.lease_seconds
        self._read_only(set(answer.granted))

    def _read_only(self, names: set[str]) -> None:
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
            # While there is no room, newer frames take the place of older ones in each camera's slot.
            if time.monotonic() > self._owned_until or not self._admission.pipeline.has_room_for_frame():
                self._stopped.wait(0.02)
            elif frame := self._cameras.take(timeout=0.1):
                self._admit(frame)

    def _admit(self, frame: CameraFrame) -> None:
        name = frame.camera
        image = Image(source=name, labels=sorted(set(self._settings[name].labels)), live=True)
        image.width, image.height = frame.width, frame.height
        image.name = f"{name} {frame.captured.isoformat(timespec='milliseconds')}"
        image.capture_time.FromDatetime(frame.captured)
        image.id = frame_id(name, image.capture_time.ToMicroseconds())
        try:
            self._admission.admit_frame(image, frame.jpeg, frame.full_size)
            self._refusals.pop(name, None)
        except EdgewiseError as error:
            self._refused[name] += 1
            if name not in self._refusals:
                log.warning("frames of camera %s are being skipped: %s", name, error)
            self._refusals[name] = str(error)
