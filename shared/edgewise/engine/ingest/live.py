"""Storing what cameras give. A frame is an item of its own, and a track is one that grows part by part."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from edgewise.engine.ingest.admission import Admission
from edgewise.errors import NotFoundError
from edgewise.protocol.api import LedgerApi
from edgewise.protocol.ids import frame_id, live_track_id, part_id, view_slot
from edgewise.sources.shots import Shot
from edgewise.v1.image_pb2 import Image
from edgewise.v1.ledger_pb2 import AcceptRequest, LookUpRequest


class LiveShots:
    """Give it each camera's shots one at a time, in order. Storing one again does no harm."""

    def __init__(self, admission: Admission, ledger: LedgerApi) -> None:
        self._admission = admission
        self._ledger = ledger
        #: The tracks in view that have been stored. One that the index no longer has was deleted.
        self._begun: set[str] = set()

    def store(self, shot: Shot, labels: Sequence[str]) -> None:
        if not shot.track:
            image = _image(shot, labels)
            image.id = frame_id(shot.camera, image.capture_time.ToMicroseconds())
            self._admission.admit_frame(image, shot.jpeg, shot.full_size)
            return
        item_id = live_track_id(shot.run, shot.track)
        if not shot.jpeg:
            self._extend(item_id, shot)
            if shot.part.sighting.ended:
                self._begun.discard(item_id)
        elif (item_id not in self._begun and not shot.view) or self._is_stored(item_id):
            # The name and labels are given once, so that what a user changes meanwhile stays.
            image = _image(shot, labels) if item_id not in self._begun else _part(shot)
            image.item_id, image.slot = item_id, view_slot("", shot.view)
            image.id = part_id(item_id, image.slot)
            self._admission.admit_frame(image, shot.jpeg, shot.full_size, partial=True)
            self._begun.add(item_id)

    def _is_stored(self, item_id: str) -> bool:
        return item_id in self._ledger.look_up(LookUpRequest(ids=[item_id])).images

    def _extend(self, item_id: str, shot: Shot) -> None:
        image = Image(id=item_id, item_id=item_id, sighting=shot.part.sighting)
        with suppress(NotFoundError):  # it was deleted while in view, and stays so
            self._ledger.accept(AcceptRequest(image=image, partial=not image.sighting.ended))


def _image(shot: Shot, labels: Sequence[str]) -> Image:
    assert shot.captured
    image, start = _part(shot), shot.captured - timedelta(seconds=shot.part.sighting.seconds)
    image.name = f"{shot.camera} {start.isoformat(timespec='milliseconds')}"
    image.labels[:] = sorted(set(labels))
    return image


def _part(shot: Shot) -> Image:
    assert shot.captured
    image = Image(source=shot.camera, live=True, width=shot.width, height=shot.height)
    image.MergeFrom(shot.part)
    image.capture_time.FromDatetime(shot.captured)
    return image
