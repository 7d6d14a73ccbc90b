"""The picture formats that are read. A file's first bytes choose its reader, and no other is ever tried."""

import re
from typing import NamedTuple

HEAD_BYTES = 40


class Format(NamedTuple):
    name: str
    start: bytes
    """A regular expression for the first `HEAD_BYTES`."""
    reader: str
    """What opens the file as a Pillow image, or as several pages. It is imported when first needed."""
    bytes_per_pixel: int | None = None
    """Peak memory, for a decoder that keeps copies of its own. `benchmarks/decoding.py memory` checks it."""


_OURS = "edgewise.imaging.readers"
_FORMATS = (
    Format("JPEG", rb"\xff\xd8\xff", f"{_OURS}.jpeg:JpegFile"),
    Format("PNG", rb"\x89PNG\r\n\x1a\n.{16}\x10[\x02\x04\x06]", f"{_OURS}.deep:DeepPngFile"),
    Format("PNG", rb"\x89PNG\r\n\x1a\n", "PIL.PngImagePlugin:PngImageFile"),
    Format("WEBP", rb"RIFF....WEBP", "PIL.WebPImagePlugin:WebPImageFile", 17),
    Format("GIF", rb"GIF8[79]a", "PIL.GifImagePlugin:GifImageFile"),
    Format(
        "RAW",
        rb"II\*\0....CR|....ftypcrx |II\x1a\0\0\0HEAPCCDR|IIR[OS]|MMOR|IIU\0|FUJIFILM|\0MRM|FOVb",
        f"{_OURS}.raw:RawFile",
    ),
    Format("TIFF", rb"II[*+]\0|MM\0[*+]", f"{_OURS}.tiff:tiff_pages"),  # and many RAW files
    Format("BMP", rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0", "PIL.BmpImagePlugin:BmpImageFile"),
    Format("AVIF", rb"....ftyp(avi[fs]|m(if|sf)1.{4,20}avi[fs])", f"{_OURS}.heif:AvifFile", 12),
    Format("HEIF", rb"....ftyp(he[iv][cxms]|m(if|sf)1)", f"{_OURS}.heif:HeifFile", 10),
    Format("JPEG XL", rb"\xff\x0a|\0\0\0\x0cJXL \r\n\x87\n", f"{_OURS}.jxl:JxlFile"),
    Format("JPEG XR", rb"II\xbc[\0\x01]", f"{_OURS}.deep:JxrFile"),
    Format(
        "JPEG 2000",
        rb"\xff\x4f\xff\x51|\0\0\0\x0cjP  \r\n\x87\n",
        "PIL.Jpeg2KImagePlugin:Jpeg2KImageFile",
        28,
    ),
    Format("PSD", rb"8BPS\0\x01.{16}\0\x10", f"{_OURS}.deep:DeepPsdFile"),
    Format("PSD", rb"8BPS\0\x01", "PIL.PsdImagePlugin:PsdImageFile"),
    Format("EXR", rb"v/1\x01", f"{_OURS}.deep:ExrFile"),
    Format("Radiance", rb"#\?(RADIANCE|RGBE)", f"{_OURS}.deep:RadianceFile"),
    Format("PPM", rb"P[1-6]\s+[#\d]", "PIL.PpmImagePlugin:PpmImageFile"),
    Format("QOI", rb"qoif", "PIL.QoiImagePlugin:QoiImageFile", 12),
    Format("ICO", rb"\0\0\x01\0[\x01-\x40]\0...[\0\xff][\0\x01]\0.\0", "PIL.IcoImagePlugin:IcoImageFile"),
    # It has no signature, but few values are legal in the header.
    Format(
        "TGA",
        rb".(\0[\x02\x03\x0a\x0b]\0{4}.|\x01[\x01\x09]\0\0..[\x10\x18\x20])\0{4}....[\x08\x10\x18\x20][\0-\x3f]",
        "PIL.TgaImagePlugin:TgaImageFile",
    ),
)


def picture_format(head: bytes) -> Format | None:
    """The format of a file that begins with `head`, or None if it is no picture that we read."""
    return next((each for each in _FORMATS if re.match(each.start, head, re.DOTALL)), None)


def may_have_pages(head: bytes) -> bool:
    format = picture_format(head)
    return format is not None and format.name == "TIFF"
