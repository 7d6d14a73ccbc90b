"""What a camera or a clip gives to be stored."""

from collections import OrderedDict
from dataclasses import dataclass, field
from datetime import datetime

from edgewise.v1.image_pb2 import KIND_PICTURE, Image

#: Of one camera, while the index is behind or away. That is some minutes of a busy scene.
_MOST_WAITING_BYTES = 32 << 20


@dataclass(frozen=True)
class Shot:
    """A whole frame, a crop of a track, or with no `jpeg`, the news of where a track has got to."""

    jpeg: bytes = field(repr=False)
    """The working image."""
    width: int
    """Of the whole upright frame, like `height`."""
    height: int
    time: float
    """Seconds from the start of the stream."""
    captured: datetime | None
    part: Image = field(repr=False)
    """Its kind, and its region and sighting if it has them."""
    track: int = 0
    """The number of its track in the stream, from 1."""
    view: int = 0
    """The number of a crop in its track, from 1."""
    full_size: bytes | None = field(default=None, repr=False)
    """A JPEG of the whole frame, if the camera's settings keep it."""
    camera: str = ""
    run: str = ""
    """Tells this reading of the camera from any other, since each numbers its tracks afresh."""

    @property
    def size(self) -> int:
        return len(self.jpeg) + len(self.full_size or b"") + self.part.ByteSize()


class ShotQueue:
    """One camera's shots in order, within a bound. A newer one takes the place of one that it outdates."""

    def __init__(self) -> None:
        self._shots: OrderedDict[object, Shot] = OrderedDict()
        self._bytes = 0

    def __bool__(self) -> bool:
        return bool(self._shots)

    def put(self, shot: Shot) -> int:
        """Counts the pictures that are given up for it."""
        subject = _subject(shot)
        outdated = self._shots.get(subject)
        self._shots[subject] = shot
        if not shot.jpeg:  # a track's end must follow its last crop
            self._shots.move_to_end(subject)
        self._bytes += shot.size - (outdated.size if outdated else 0)
        skipped = int(bool(outdated and outdated.jpeg))
        while self._bytes > _MOST_WAITING_BYTES and len(self._shots) > 1:
            skipped += bool(self.take().jpeg)
        return skipped

    def take(self) -> Shot:
        shot = self._shots.popitem(last=False)[1]
        self._bytes -= shot.size
        return shot


def _subject(shot: Shot) -> object:
    if shot.part.kind == KIND_PICTURE:  # a moving camera's frames would crowd out all else
        return shot.part.still
    return shot.run, shot.track, shot.view, bool(shot.jpeg)
