"""What EXIF says about a picture: which way is up, and when it was taken."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from PIL import Image
from PIL.ExifTags import IFD, Base

from edgewise.imaging.captured import capture_time
from edgewise.imaging.readers.base import ORIENTATION
from edgewise.vision.arrays import Array

# Some cameras put the time of taking beside these, and not with the rest of EXIF.
_MAIN_TAGS = Base.Orientation, Base.DateTime, Base.DateTimeOriginal, IFD.GPSInfo


@dataclass(frozen=True)
class Orientation:
    """How stored pixels become upright: first swap the axes, then mirror."""

    swap: bool = False
    mirror_x: bool = False
    mirror_y: bool = False

    def upright(self, pixels: Array) -> Array:
        pixels = pixels.swapaxes(0, 1) if self.swap else pixels
        return pixels[:: -1 if self.mirror_y else 1, :: -1 if self.mirror_x else 1]

    def stored_box(
        self, box: tuple[int, int, int, int], width: int, height: int
    ) -> tuple[int, int, int, int]:
        """Where `box` (x, y, w, h) of an upright picture of `width` x `height` lies in the stored pixels."""
        x, y, w, h = box
        x = width - x - w if self.mirror_x else x
        y = height - y - h if self.mirror_y else y
        return (y, x, h, w) if self.swap else (x, y, w, h)


ORIENTATIONS = {
    2: Orientation(mirror_x=True),
    3: Orientation(mirror_x=True, mirror_y=True),
    4: Orientation(mirror_y=True),
    5: Orientation(swap=True),
    6: Orientation(swap=True, mirror_x=True),
    7: Orientation(swap=True, mirror_x=True, mirror_y=True),
    8: Orientation(swap=True, mirror_y=True),
}


def read_exif(image: Image.Image) -> tuple[Orientation, datetime | None]:
    """The orientation and capture time of a loaded picture. Damaged EXIF counts as absent."""
    tags: dict[int, Any] = {}
    with suppress(Exception):
        exif = image.getexif()
        tags |= {tag: exif[tag] for tag in _MAIN_TAGS if tag in exif}
        tags |= exif.get_ifd(IFD.Exif)
    orientation = image.info.get(ORIENTATION) or tags.get(Base.Orientation, 1)
    return ORIENTATIONS.get(orientation, Orientation()), capture_time(image, tags)
