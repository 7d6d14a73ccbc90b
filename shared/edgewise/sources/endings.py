"""Whether a file is all there, judged by its structure alone: no decoder runs."""

import io
from enum import Enum, auto
from itertools import islice
from typing import BinaryIO

import tifffile
from PIL import PpmImagePlugin

from edgewise.imaging.formats import HEAD_BYTES, picture_format
from edgewise.imaging.readers.tiff import next_page_place

_CHUNK_BYTES = 1 << 16
_TAIL_BYTES = 512
_MOST_PARTS = 100_000
_NO_STATED_END = "RAW", "JPEG XL", "JPEG XR", "JPEG 2000", "PSD", "EXR", "Radiance", "QOI", "ICO", "TGA"


class Ending(Enum):
    REACHED = auto()
    MISSING = auto()
    ASK_DECODER = auto()
    """Only decoding tells whether enough of the picture is there."""
    UNKNOWN = auto()
    """The format does not say where it ends, or the file ends in zeros, as a preallocated copy does."""


def ending_of(file: BinaryIO, *, is_video: bool) -> Ending:
    size = file.seek(0, io.SEEK_END)
    head, tail = _read(file, 0, HEAD_BYTES), _read(file, max(0, size - _TAIL_BYTES), _TAIL_BYTES)
    known = picture_format(head)
    name = known.name if known else None
    if not any(head) or (size < HEAD_BYTES and not name):
        return Ending.MISSING
    if name == "JPEG" and not is_video:
        whole = _holds(file, b"\xff\xd9", _jpeg_scan_start(file), size)
        if not whole and any(tail):
            return Ending.ASK_DECODER
    elif name in _NO_STATED_END:
        return Ending.ASK_DECODER if any(tail) else Ending.UNKNOWN
    elif name == "PNG":
        whole = _holds(file, b"IEND\xaeB`\x82", 0, size)
    elif name == "GIF":
        whole = tail.rstrip(b"\0\r\n").endswith(b"\0;")
    elif (stated := _stated_size(file, head, name, size)) is None:
        # What is no picture at all will not become one by waiting.
        return Ending.UNKNOWN if is_video else Ending.REACHED
    elif (whole := stated <= size) and not any(tail):
        return Ending.UNKNOWN
    return Ending.REACHED if whole else Ending.MISSING


def _stated_size(file: BinaryIO, head: bytes, name: str | None, size: int) -> int | None:
    """The least size that the file's own headers call for."""
    if head.startswith(b"RIFF"):
        return 8 + (int.from_bytes(head[4:8], "little") or size)  # a recorder fills it in last
    if head[4:8] == b"ftyp":
        return _boxes_end(file, size)
    if head.startswith(b"\x1a\x45\xdf\xa3"):
        return _matroska_end(file)
    if name == "BMP":
        return int.from_bytes(head[2:6], "little")
    if name in ("TIFF", "PPM"):
        try:
            file.seek(0)
            return _tiff_end(file) if name == "TIFF" else _pnm_end(file)
        except Exception:  # the header itself has not arrived
            return size + 1
    return None


def _jpeg_scan_start(file: BinaryIO) -> int:
    """Where the main picture's data begins: past the EXIF thumbnail, which has an end marker too."""
    position = 2
    for _ in range(_MOST_PARTS):
        segment = _read(file, position, 4)
        if len(segment) < 4 or segment[0] != 0xFF or segment[1] == 0xDA:
            break
        position += 1 if segment[1] == 0xFF else 2 + int.from_bytes(segment[2:])
    return position


def _boxes_end(file: BinaryIO, size: int) -> int | None:
    """MP4, HEIC and AVIF are a row of boxes, which must include an index and the data."""
    position, kinds = 0, set()
    for _ in range(_MOST_PARTS):
        header = _read(file, position, 16)
        if len(header) < 8 or not header[4:8].isalnum():  # the end, or a phone's own trailer
            break
        length = int.from_bytes(header[:4])
        position += max(8, int.from_bytes(header[8:]) if length == 1 else length or size - position)
        kinds.add(header[4:8])
    if b"mdat" not in kinds or not kinds & {b"moov", b"meta"}:
        return size + 1
    return None if b"moof" in kinds and position <= size else position  # more fragments may follow


def _matroska_end(file: BinaryIO) -> int | None:
    """The end of the second element, the segment. A live recording leaves its length open."""
    position = 0
    for _ in range(2):
        field = _read(file, position + 4, 8).ljust(8, b"\0")
        width = 9 - field[0].bit_length()
        unknown = (1 << 7 * width) - 1
        if (length := int.from_bytes(field[:width]) & unknown) == unknown:
            return None
        position += 4 + width + length
    return position


def _tiff_end(file: BinaryIO) -> int:
    """The end of the last page's pixels, or of a RAW file's sensor data, or the start of a missing page."""
    tiff = tifffile.TiffFile(file, name="picture")
    pages = [page.aspage() for page in islice(tiff.pages, _MOST_PARTS)]
    pages += [inner.aspage() for page in pages for inner in page.pages or ()]
    ends = [
        start + size
        for page in pages
        for start, size in zip(page.dataoffsets, page.databytecounts, strict=True)
    ]
    return max(*ends, next_page_place(tiff) + 2, *(max(page.subifds or [0]) for page in pages))


def _pnm_end(file: BinaryIO) -> int:
    image = PpmImagePlugin.PpmImageFile(file)
    bits = {"1": 1, "L": 8, "I": 16}.get(image.mode, 24)
    return image.tile[0].offset + image.width * image.height * bits // 8


def _holds(file: BinaryIO, marker: bytes, start: int, end: int) -> bool:
    """Search from the back: the marker is last, unless a phone has appended a clip or a depth map."""
    return any(
        marker in _read(file, max(start, stop - _CHUNK_BYTES), _CHUNK_BYTES + len(marker))
        for stop in range(end, start, -_CHUNK_BYTES)
    )


def _read(file: BinaryIO, position: int, count: int) -> bytes:
    file.seek(min(position, 1 << 40))  # a damaged length may point past what a file system can seek to
    return file.read(count)
