"""HEIC and AVIF files, with the orientations and colours that their plug-ins leave out."""

import re
from typing import IO

from PIL import AvifImagePlugin, Image
from PIL.ExifTags import IFD, Base
from pillow_heif import HeifImageFile

from edgewise.imaging.readers.base import CODED_COLOUR, ORIENTATION
from edgewise.imaging.readers.boxes import boxes

_TURNING_BOX = re.compile(rb"\0\0\0\x09(irot|imir)")
_COLOUR_BOX = re.compile(rb"colrnclx\0(.)\0(.)", re.DOTALL)
_FIRST_SWAPPING_ORIENTATION = 5


class HeifFile(HeifImageFile):  # type: ignore[misc]
    def _open(self) -> None:
        is_turned = _TURNING_BOX.search(_properties(self.fp))
        self.fp.seek(0)
        super()._open()
        if colour := self.info.get("nclx_profile"):
            self.info[CODED_COLOUR] = colour["transfer_characteristics"], colour["color_primaries"]
        # The decoder obeys HEIF's own rotation, and the plug-in then resets EXIF's even if there was none.
        orientation = self.info.get("original_orientation")
        if orientation and not is_turned and not _was_turned_before_saving(self, orientation):
            self.info[ORIENTATION] = orientation


class AvifFile(AvifImagePlugin.AvifImageFile):
    def _open(self) -> None:
        assert self.fp
        properties = _properties(self.fp)
        self.fp.seek(0)
        super()._open()
        # Beside a gain map, an HDR curve describes the result of applying it, and not the picture.
        if b"tmap" not in properties and (colour := _COLOUR_BOX.search(properties)):
            self.info[CODED_COLOUR] = ord(colour[2]), ord(colour[1])


def _properties(file: IO[bytes]) -> bytes:
    return next((content for kind, content in boxes(file) if kind == b"meta"), b"")


def _was_turned_before_saving(image: Image.Image, orientation: int) -> bool:
    """A converter may turn the pixels and copy the old EXIF, whose width and height are then swapped."""
    tags = image.getexif().get_ifd(IFD.Exif)
    swapped = tags.get(Base.ExifImageHeight), tags.get(Base.ExifImageWidth)
    return (
        orientation >= _FIRST_SWAPPING_ORIENTATION and image.width != image.height and swapped == image.size
    )
