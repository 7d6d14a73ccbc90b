"""TIFF files: Pillow reads the usual pages, and tifffile those with deep, float or many samples."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import IO

import numpy as np
import tifffile
from PIL import Image, TiffImagePlugin
from PIL.ExifTags import Base
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffPage

from edgewise.errors import LimitError
from edgewise.imaging.depth import eight_bit
from edgewise.imaging.opening import MAX_PAGES
from edgewise.imaging.readers.base import PEAK_BYTES, ArrayFile
from edgewise.vision.arrays import Array

_COLOUR_SAMPLES = {PHOTOMETRIC.MINISWHITE: 1, PHOTOMETRIC.MINISBLACK: 1, PHOTOMETRIC.RGB: 3}
_SENSOR_DATA = PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW
_ALPHA = EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA
_LARGEST_DEEP_PHOTO = 300_000_000  # bytes; of a larger one, Pillow keeps only the top 8 bits, in less memory
_READ_BYTES = 1 << 22
_FORMAT_READERS_OFF = {"is_lsm": False, "is_ndpi": False, "is_scanimage": False, "is_ome": False}


def tiff_pages(file: IO[bytes]) -> Iterator[Image.Image]:
    """Each page, valid until the next is taken. Thumbnails and masks are no pages."""
    file.seek(0)
    tiff = tifffile.TiffFile(file, name="picture", **_FORMAT_READERS_OFF)  # type: ignore[arg-type]
    if raw := _as_raw(tiff.pages.first, file):
        yield raw
        return
    if len(tiff.pages) > MAX_PAGES:
        raise LimitError(f"the TIFF has {len(tiff.pages):,} pages, and the limit is {MAX_PAGES:,}")
    stored = [page.aspage() for page in islice(tiff.pages, MAX_PAGES)]
    usual = None
    for page in [page for page in stored if _is_page(page, stored[0])] or stored[:1]:
        if _is_unusual(page) or (_is_unusual(stored[0]) and page.photometric in _COLOUR_SAMPLES):
            yield _UnusualPage(file, page)  # Pillow cannot pass a first page that it does not know
        else:
            file.seek(0)
            usual = usual or _UsualPage(file)
            usual.turn_to(page)
            yield usual
    if next_page_place(tiff):
        raise OSError("its later pages are missing")


def next_page_place(tiff: tifffile.TiffFile) -> int:
    """Where the last page says that another starts, if that is past the end of the file, or else 0."""
    tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
    place = int.from_bytes(
        tiff.filehandle.read(tiff.tiff.offsetsize), "big" if tiff.byteorder == ">" else "little"
    )
    return place if place >= tiff.filehandle.size - 1 else 0


def _as_raw(first: TiffPage, file: IO[bytes]) -> Image.Image | None:
    is_from_camera = Base.Make in first.tags and first.subifds
    if not (first.is_dng or is_from_camera or first.photometric in _SENSOR_DATA):
        return None
    import rawpy  # only RAW files pay for loading LibRaw

    from edgewise.imaging.readers.raw import RawFile

    with suppress(rawpy.LibRawError):  # then it is a TIFF after all, or shows its preview as one
        return RawFile(file)
    return None


def _is_page(page: TiffPage, first: TiffPage) -> bool:
    is_pyramid_level = (
        first.is_tiled and page.imagewidth < first.imagewidth and page.imagelength < first.imagelength
    )
    return not (page.is_reduced or page.is_mask or is_pyramid_level)


def _is_unusual(page: TiffPage) -> bool:
    colours = _COLOUR_SAMPLES.get(page.photometric)  # type: ignore[call-overload]
    is_deep = page.dtype is not None and page.dtype not in (np.uint8, bool)
    if page.photometric == PHOTOMETRIC.RGB and page.bitspersample == 16 and page.dtype == np.uint16:
        is_deep = page.nbytes <= _LARGEST_DEEP_PHOTO
    return colours is not None and (is_deep or page.samplesperpixel > colours + 1)


def _chunk_bytes(page: TiffPage) -> int:
    """A strip or a tile, which is decoded whole if it is compressed."""
    if page.compression == COMPRESSION.NONE and not page.is_tiled:
        return 0
    bits = page.bitspersample if isinstance(page.bitspersample, int) else 8
    return int(np.prod(page.chunks, dtype=float) * bits / 8)


class _UsualPage(TiffImagePlugin.TiffImageFile):
    def turn_to(self, page: TiffPage) -> None:
        self.seek(page.index)
        copies = 1 if page.tags.valueof(Base.Orientation, 1) == 1 else 2
        pixel_bytes = 1 if self.mode in ("1", "L", "P") else 4
        self.info[PEAK_BYTES] = copies * pixel_bytes * self.width * self.height + 2 * _chunk_bytes(page)

    def load_prepare(self) -> None:
        if self._im is None:  # Pillow would apply its own pixel limit here
            self.im = Image.new(self.mode, self._tile_size, None).im
        super().load_prepare()


class _UnusualPage(ArrayFile):
    format = "TIFF"

    def __init__(self, file: IO[bytes], page: TiffPage) -> None:
        self._page = page
        super().__init__(file)
        self.info[PEAK_BYTES] += page.nbytes + 2 * _chunk_bytes(page)

    def read_header(self) -> tuple[int, int, int]:
        page = self._page
        self.info["icc_profile"] = page.iccprofile
        self.info["xmp"] = page.tags.valueof(Base.XMLPacket)
        return page.imagewidth, page.imagelength, {1: 2, 3: 5}.get(page.samplesperpixel, 9)

    def getexif(self) -> Image.Exif:
        exif = Image.Exif()
        exif.endian, exif.bigtiff = self._page.parent.byteorder, self._page.parent.is_bigtiff
        exif.load_from_fp(self.file, self._page.offset)
        return exif

    def read_pixels(self) -> Array:
        page = self._page
        # Planes, rows, columns and samples.
        planes = page.asarray(squeeze=False, maxworkers=1, buffersize=_READ_BYTES)[:, 0]
        samples = np.moveaxis(planes[..., 0], 0, -1) if len(planes) > 1 else planes[0]
        colours = _COLOUR_SAMPLES[PHOTOMETRIC(page.photometric)]
        has_alpha = bool(page.extrasamples) and page.extrasamples[0] in _ALPHA
        if page.photometric == PHOTOMETRIC.MINISBLACK and not has_alpha and samples.shape[2] >= 3:
            colours = 3  # bands that nothing describes
        pixels = eight_bit(samples[..., : colours + has_alpha])
        if page.photometric == PHOTOMETRIC.MINISWHITE:
            pixels[..., 0] = 255 - pixels[..., 0]
        return pixels
