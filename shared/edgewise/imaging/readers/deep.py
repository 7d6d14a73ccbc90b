"""Formats with more than 8 bits a colour that Pillow would cut down blindly, or cannot read."""

import re
import struct

import imagecodecs
import numpy as np
from PIL import PngImagePlugin

from edgewise.imaging.depth import eight_bit, from_light, scaled
from edgewise.imaging.readers.base import CODED_COLOUR, ArrayFile
from edgewise.vision.arrays import Array

_HEADER_BYTES = 1 << 20
_EXR_ATTRIBUTE = re.compile(rb"[^\0]+\0[^\0]+\0(....)", re.DOTALL)  # its name, type and size


class DeepPngFile(ArrayFile):
    format = "PNG"

    def read_header(self) -> tuple[int, int, int]:
        header = PngImagePlugin.PngImageFile(self.file)
        self.info |= {key: value for key, value in header.info.items() if key != "transparency"}
        if colour := re.search(
            rb"\0\0\0\x04cICP(.)(.)", self.content(_HEADER_BYTES).partition(b"IDAT")[0], re.DOTALL
        ):
            self.info[CODED_COLOUR] = ord(colour[2]), ord(colour[1])
        return *header.size, 11 if header.mode == "RGB" and not header.has_transparency_data else 18

    def read_pixels(self) -> Array:
        samples = imagecodecs.png_decode(self.content())
        return scaled(samples, 65535) if CODED_COLOUR in self.info else eight_bit(samples)


class JxrFile(ArrayFile):
    format = "JPEG XR"

    def read_header(self) -> tuple[int, int, int]:
        flags, sides = _find(rb"WMPHOTO\0..(.).(.{8})", self.content())
        width, height = struct.unpack_from(">HH" if flags[0] & 0x80 else ">II", sides)
        return width + 1, height + 1, 32

    def read_pixels(self) -> Array:
        data = self.content()
        start, size = _find(rb"\xc0\xbc.{6}(....).*?\xc1\xbc.{6}(....)", data)
        if int.from_bytes(start, "little") + int.from_bytes(size, "little") > len(data):
            raise OSError("its end is missing")  # the decoder would paint noise
        samples = imagecodecs.jpegxr_decode(data)
        return from_light(samples) if samples.dtype.kind == "f" else eight_bit(samples)


class RadianceFile(ArrayFile):
    format = "Radiance"

    def read_header(self) -> tuple[int, int, int]:
        height, width = _find(rb"\n\n-Y (\d+) \+X (\d+)", self.content(_HEADER_BYTES))
        return int(width), int(height), 32

    def read_pixels(self) -> Array:
        return from_light(imagecodecs.rgbe_decode(self.content()))


class ExrFile(ArrayFile):
    format = "EXR"

    def read_header(self) -> tuple[int, int, int]:
        (window,) = _find(rb"displayWindow\0box2i\0\x10\0\0\0(.{16})", self.content(_HEADER_BYTES))
        left, top, right, bottom = struct.unpack("<4i", window)
        return right - left + 1, bottom - top + 1, 56

    def read_pixels(self) -> Array:
        if self._is_cut_off():  # the decoder would paint the rest black
            raise OSError("its end is missing")
        return from_light(_by_ffmpeg(self, "exr"))

    def _is_cut_off(self) -> bool:
        """The attributes are followed by the places of the blocks of pixels, which start right after that."""
        data, position = self.content(), 8
        while attribute := _EXR_ATTRIBUTE.match(data, position):
            position = attribute.end() + int.from_bytes(attribute[1], "little")
        first = int.from_bytes(data[position + 1 : position + 9], "little")
        last = int.from_bytes(data[first - 8 : first], "little")
        is_multipart = data[5] & 0x10  # more headers follow
        return not is_multipart and max(first, last) >= len(data)


class DeepPsdFile(ArrayFile):
    format = "PSD"

    def read_header(self) -> tuple[int, int, int]:
        channels, height, width = struct.unpack_from(">HII", self.content(22), 12)
        return width, height, 24 + 2 * channels

    def read_pixels(self) -> Array:
        return eight_bit(_by_ffmpeg(self, "psd", "rgba64le"))


def _find(pattern: bytes, data: bytes) -> tuple[bytes, ...]:
    if found := re.search(pattern, data, re.DOTALL):
        return found.groups()
    raise SyntaxError("no size")


def _by_ffmpeg(picture: ArrayFile, codec: str, pixel_format: str | None = None) -> Array:
    import av  # only these formats pay for loading FFmpeg

    decoder = av.CodecContext.create(codec, "r")
    assert isinstance(decoder, av.VideoCodecContext)
    padded = (picture.width + 64) * (picture.height + 64)
    decoder.options = {"max_pixels": str(padded), "threads": "1"}
    (frame,) = decoder.decode(av.Packet(picture.content()))
    if pixel_format:
        return frame.to_ndarray(format=pixel_format, threads=1)
    # Converting would clip floats at white, so take the planes as they are: G, B, R, A, or grey first.
    dtype = np.dtype(f"f{frame.format.components[0].bits // 8}")
    planes = [
        np.frombuffer(bytes(plane), dtype).reshape(frame.height, -1)[:, : frame.width]
        for plane in frame.planes
    ]
    return np.dstack([planes[component.plane] for component in frame.format.components])
