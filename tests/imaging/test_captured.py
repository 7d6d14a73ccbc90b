import struct
from datetime import datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, PngImagePlugin
from PIL.ExifTags import GPS, IFD, Base

from edgewise.imaging.decode import decode
from edgewise.imaging.times import parse_time
from tests.pictures import encoded, mosaic

PICTURE = mosaic(0)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2015:08:22 24:10:05", "2015-08-22T00:10:05"),
        ("2015/08/22 14:10:05", "2015-08-22T14:10:05"),
        ("2015.08.22 14.10.05", "2015-08-22T14:10:05"),
        ("2015:08:22:14:10:05", "2015-08-22T14:10:05"),
        ("2015: 8: 2  4: 1: 5", "2015-08-02T04:01:05"),
        ("2015:8:2 4:10", "2015-08-02T04:10:00"),
        ("2015:08:22   :  :  ", "2015-08-22T00:00:00"),
        ("2015:08:22 12:10:05 am", "2015-08-22T00:10:05"),
        ("2015:08:22 02:10:05 PM", "2015-08-22T14:10:05"),
        ("2015:08:22 14:10:60", "2015-08-22T14:10:59"),
        (b"2015:08:22 14:10:05\0junk", "2015-08-22T14:10:05"),
        ("20150822 141005-0330", "2015-08-22T14:10:05-03:30"),
        ("2015-08-22T14:10:05.25Z", "2015-08-22T14:10:05.250000+00:00"),
        ("Sat Aug 22 14:10:05 2015\n", "2015-08-22T14:10:05"),
        ("Sat, 22 Aug 2015 14:10:05 +0200", "2015-08-22T14:10:05+02:00"),
        ("22/08/2015 14:10:05", "2015-08-22T14:10:05"),
        ("08/22/2015 2:10 PM", "2015-08-22T14:10:00"),
        ("02.08.2015 14:10", "2015-08-02T14:10:00"),
        ("02/08/2015 14:10", None),
        ("2015", None),
        ("201512", None),
        ("2015-12", None),
        ("1970:01:01 00:00:00", None),
        ("2015:13:40 00:00:00", None),
    ],
)
def test_dates_as_cameras_spell_them(text, expected):
    time = parse_time(text)
    assert (time and time.isoformat()) == expected


@given(st.datetimes(datetime(1971, 1, 1), datetime(2100, 1, 1)), st.integers(-48, 56), st.text(max_size=9))  # noqa: DTZ001
def test_iso_times_come_back_and_no_text_breaks_the_parser(time, quarters, noise):
    aware = time.replace(microsecond=0, tzinfo=timezone(timedelta(minutes=15 * quarters)))
    assert parse_time(aware.isoformat()) == aware
    assert isinstance(parse_time(aware.isoformat()[: quarters % 25] + noise, noise), datetime | None)


def edited():
    exif = Image.Exif()
    exif[Base.DateTime] = "2024:01:01 00:00:00"
    return exif


@pytest.mark.parametrize("format", ["JPEG", "WEBP", "HEIF", "AVIF"])
@pytest.mark.parametrize(
    "xmp",
    [
        b'<r xmp:CreateDate="2020-01-01" exif:DateTimeOriginal="2015-08-22T14:10:05"/>',
        b"<r><photoshop:DateCreated>2015-08-22T14:10:05</photoshop:DateCreated></r>",
        b"<r><xmp:CreateDate xmlns:xmp='x'>\n 2015-08-22T14:10:05</xmp:CreateDate></r>",
    ],
    ids=range(3),
)
def test_a_date_in_xmp_goes_before_that_of_the_last_edit(format, xmp):
    data = encoded(PICTURE, format, xmp=xmp, exif=edited().tobytes())
    assert decode(data).captured.isoformat() == "2015-08-22T14:10:05"


def test_dates_in_iptc_png_text_and_gps():
    fields = b"\x1c\x02\x37\0\x0820150822\x1c\x02\x3c\0\x0b141005+0000"
    block = b"Photoshop 3.0\x008BIM\4\4\0\0" + struct.pack(">I", len(fields)) + fields + b"\0"
    iptc = encoded(PICTURE, "JPEG", extra=b"\xff\xed" + struct.pack(">H", len(block) + 2) + block)
    text = PngImagePlugin.PngInfo()
    text.add_text("Creation Time", "Sat, 22 Aug 2015 14:10:05 GMT")
    exif = edited()
    exif.get_ifd(IFD.GPSInfo).update({GPS.GPSDateStamp: "2015:08:22", GPS.GPSTimeStamp: (14, 10, 5)})
    for data in (iptc, encoded(PICTURE, pnginfo=text), encoded(PICTURE, "JPEG", exif=exif)):
        assert decode(data).captured.isoformat() == "2015-08-22T14:10:05+00:00"
