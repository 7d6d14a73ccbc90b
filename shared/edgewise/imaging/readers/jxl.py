"""JPEG XL files, through libjxl. Its binding gives only pixels, so the header (ISO 18181-1) is read here."""

from contextlib import suppress

import imagecodecs
import numpy as np

from edgewise.imaging.depth import eight_bit, from_light, scaled
from edgewise.imaging.hdr import DISPLAY_P3, HLG, PQ
from edgewise.imaging.readers.base import CODED_COLOUR, ORIENTATION, ArrayFile
from edgewise.imaging.readers.boxes import boxes
from edgewise.vision.arrays import Array

_HEADER_BYTES = 4096
_LARGEST_METADATA = 1 << 22
_BYTES_PER_SAMPLE = 8  # libjxl works in floats

_LINEAR, _SRGB = 8, 13
_GREY, _XYB, _CUSTOM, _P3 = 1, 2, 2, 11
_RATIOS = {1: (1, 1), 2: (12, 10), 3: (4, 3), 4: (3, 2), 5: (16, 9), 6: (5, 4), 7: (2, 1)}
# A number is two bits that choose one of four pairs: an offset, and how many bits to add to it.
_Coding = tuple[tuple[int, int], ...]
_SIDE = (1, 9), (1, 13), (1, 18), (1, 30)
_ENUM = (0, 0), (1, 0), (2, 4), (18, 6)
_PREVIEW_SIDES = ((1, 6), (65, 8), (321, 10), (1345, 12)), ((16, 0), (32, 0), (1, 5), (33, 9))
_ANIMATION = (
    ((0, 0), (0, 0), (0, 10), (0, 30)),
    ((0, 0), (0, 0), (0, 8), (0, 10)),
    ((0, 0), (0, 3), (0, 16), (0, 32)),
)
_CHROMATICITY = (0, 19), (0, 19), (0, 20), (0, 21)


class JxlFile(ArrayFile):
    format = "JPEG XL"

    def read_header(self) -> tuple[int, int, int]:
        start = self.content(_HEADER_BYTES)
        header = self._header = _Header(start if start[0] else self._read_boxes())
        self.info[ORIENTATION] = header.orientation
        self.info[CODED_COLOUR] = header.transfer, DISPLAY_P3 if header.primaries == _P3 else header.primaries
        return *header.size, _BYTES_PER_SAMPLE * (3 + header.extra_channels)

    def read_pixels(self) -> Array:
        samples = imagecodecs.jpegxl_decode(self.content(), 0, keeporientation=True, numthreads=1)
        if samples.ndim == 3 and samples.shape[:2] != (self.height, self.width):
            samples = samples[0]  # grey with further channels comes in planes
        white = 1 if samples.dtype.kind == "f" else (1 << self._header.bits) - 1
        if self._header.transfer == _LINEAR:
            return from_light(samples, white)
        is_measurement = (
            samples.ndim == 2 and samples.dtype != np.uint8 and self._header.transfer not in (PQ, HLG)
        )
        return eight_bit(samples) if is_measurement else scaled(samples, white)

    def _read_boxes(self) -> bytes:
        """Note the metadata, and return the start of the code stream."""
        stream = b""
        for kind, content in boxes(self.file):
            if kind == b"brob":
                with suppress(imagecodecs.BrotliError):
                    kind, content = (
                        content[:4],
                        bytes(imagecodecs.brotli_decode(content[4:], out=_LARGEST_METADATA)),
                    )
            if kind == b"Exif":
                self.info["exif"] = content[4 + int.from_bytes(content[:4]) :]
            elif kind == b"xml ":
                self.info["xmp"] = content
            elif kind in (b"jxlc", b"jxlp"):
                stream = (stream + content[4 if kind == b"jxlp" else 0 :])[:_HEADER_BYTES]
        return stream


class _Header:
    """The size, depth and colour coding of the pixels that the decoder will give."""

    def __init__(self, stream: bytes) -> None:
        self._unread = int.from_bytes(stream[2:], "little")
        self.orientation, self.bits, self.extra_channels, self.transfer, self.primaries = 1, 8, 0, _SRGB, 1
        self.size = self._size()
        if self._take(1):  # all is as usual
            return
        if self._take(1):
            self.orientation = 1 + self._take(3)
            self._skip_display_fields()
        self.bits = self._depth()
        self._take(1)
        self.extra_channels = self._number(((0, 0), (1, 0), (2, 4), (1, 12)))
        for _ in range(self.extra_channels):
            self._skip_channel()
        self._read_colour(is_lossy=bool(self._take(1)))

    def _take(self, count: int) -> int:
        self._unread, taken = divmod(self._unread, 1 << count)
        return taken

    def _number(self, coding: _Coding) -> int:
        offset, count = coding[self._take(2)]
        return offset + self._take(count)

    def _size(self) -> tuple[int, int]:
        is_small = self._take(1)

        def side() -> int:
            return 8 * (1 + self._take(5)) if is_small else self._number(_SIDE)

        height, ratio = side(), _RATIOS.get(self._take(3))
        return height * ratio[0] // ratio[1] if ratio else side(), height

    def _depth(self) -> int:
        is_float = self._take(1)
        bits = self._number(((8, 0), (10, 0), (12, 0), (1, 6)))
        self._take(4 * is_float)
        return bits

    def _skip_display_fields(self) -> None:
        if self._take(1):
            self._size()
        if self._take(1):
            self._number(preview_side := _PREVIEW_SIDES[self._take(1)])
            if not self._take(3):
                self._number(preview_side)
        if self._take(1):
            for coding in _ANIMATION:
                self._number(coding)
            self._take(1)

    def _skip_channel(self) -> None:
        if self._take(1):
            return
        kind = self._number(_ENUM)
        self._depth()
        self._number(((0, 0), (3, 0), (4, 0), (1, 3)))
        self._take(8 * self._number(((0, 0), (0, 4), (16, 5), (48, 10))))  # its name
        self._take({0: 1, 2: 64}.get(kind, 0))  # alpha's flag, or a spot colour

    def _read_colour(self, is_lossy: bool) -> None:
        if self._take(1):
            return
        has_profile, space = self._take(1), self._number(_ENUM)
        if has_profile or space == _XYB:
            self.transfer = _LINEAR if is_lossy else _SRGB  # libjxl does not convert back to a profile
            return
        self._skip_points(1 if self._number(_ENUM) == _CUSTOM else 0)
        if space != _GREY:
            self.primaries = self._number(_ENUM)
            self._skip_points(3 if self.primaries == _CUSTOM else 0)
        if not self._take(1):  # or else a plain gamma
            self.transfer = self._number(_ENUM)

    def _skip_points(self, count: int) -> None:
        for _ in range(2 * count):
            self._number(_CHROMATICITY)
