"""When a picture was taken, from whichever of its notes says so best."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from PIL import Image, IptcImagePlugin
from PIL.ExifTags import GPS, IFD, Base

from edgewise.imaging.readers.base import CAPTURED
from edgewise.imaging.times import parse_time

_XMP_TAKEN = "exif:DateTimeOriginal", "photoshop:DateCreated"
_XMP_CREATED = "xmp:CreateDate", "xap:CreateDate", "exif:DateTimeDigitized"
_XMP_VALUE = rb"""(?:\s*=\s*["']|(?:\s[^<>]{0,200})?>)([^"'<]{1,80})"""
_IPTC_DATE, _IPTC_TIME = (2, 55), (2, 60)


def capture_time(image: Image.Image, tags: Mapping[int, Any]) -> datetime | None:
    """Aware where the file gives an offset, and naive otherwise. `tags` are the picture's EXIF tags."""
    return next(filter(None, _noted_times(image, tags)), None)


def xmp_time(xmp: object, names: tuple[str, ...] = _XMP_TAKEN + _XMP_CREATED) -> datetime | None:
    """The first of the properties `names`, each written as an attribute or as an element."""
    packet = xmp.encode() if isinstance(xmp, str) else xmp
    if not isinstance(packet, bytes):
        return None
    found = (re.search(name.encode() + _XMP_VALUE, packet) for name in names)
    return next(filter(None, (parse_time(value[1]) for value in found if value)), None)


def _noted_times(image: Image.Image, tags: Mapping[int, Any]) -> Iterator[datetime | None]:
    """Best first: when it was taken, when it was scanned or created, and when it was last changed."""
    xmp = image.info.get("xmp")
    yield parse_time(tags.get(Base.DateTimeOriginal), tags.get(Base.OffsetTimeOriginal))
    yield xmp_time(xmp, _XMP_TAKEN)
    if "photoshop" in image.info or image.format == "TIFF":
        yield _iptc_time(image)
    yield parse_time(tags.get(Base.DateTimeDigitized), tags.get(Base.OffsetTimeDigitized))
    yield xmp_time(xmp, _XMP_CREATED)
    yield parse_time(image.info.get("Creation Time"))
    yield parse_time(str(image.info.get(CAPTURED, "")))
    if IFD.GPSInfo in tags:
        yield _gps_time(image)
    yield parse_time(tags.get(Base.DateTime), tags.get(Base.OffsetTime))


def _iptc_time(image: Image.Image) -> datetime | None:
    with suppress(Exception):  # damaged notes count as absent
        fields: dict[tuple[int, int], Any] = IptcImagePlugin.getiptcinfo(image) or {}  # type: ignore[arg-type]
        return parse_time(fields[_IPTC_DATE] + b" " + fields.get(_IPTC_TIME, b""))
    return None


def _gps_time(image: Image.Image) -> datetime | None:
    with suppress(Exception):
        fix = image.getexif().get_ifd(IFD.GPSInfo)
        clock = ":".join(str(int(part)) for part in fix[GPS.GPSTimeStamp])
        return parse_time(f"{fix[GPS.GPSDateStamp]} {clock}Z")
    return None
