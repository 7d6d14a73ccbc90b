"""The one decoder for users' pictures, in ingestion and in queries."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from PIL import Image

from edgewise.errors import InvalidInputError
from edgewise.imaging.colour import backdrop_for, onto, shrink_with_alpha, to_srgb
from edgewise.imaging.depth import BAND_PIXELS, eight_bit, scaled
from edgewise.imaging.exif import read_exif
from edgewise.imaging.hdr import HLG, PQ, to_sdr
from edgewise.imaging.opening import MAX_DECODING_BYTES, check_dimensions, opened, peak_bytes
from edgewise.imaging.readers.base import CODED_COLOUR
from edgewise.imaging.working import WORKING_SIDE, shrink
from edgewise.protocol.large_photos import MAX_SIDE_WITHOUT_DETAIL
from edgewise.vision.arrays import Array

# A draft may come out twice as wide as asked, at four bytes a pixel.
_MOST_DRAFTED_PIXELS = MAX_DECODING_BYTES // 20
_MOST_DETAIL_PIXELS = 4_200_000
_STRIP_PIXELS = 1 << 14


class Decoded(NamedTuple):
    pixels: Array
    """Upright uint8 RGB, or RGBA where the caller keeps alpha."""
    width: int
    """Of the whole upright original, like `height`."""
    height: int
    captured: datetime | None
    """When it was taken: aware where the file gives an offset, and naive otherwise."""


def decode(
    data: bytes | Path,
    side: int = WORKING_SIDE,
    *,
    keep_alpha: bool = False,
    box: Sequence[float] | None = None,
    page: int = 0,
) -> Decoded:
    """Decode a picture file, or an animation's first frame, to sRGB with a longer side of at most `side`.

    Transparent parts get a backdrop, unless `keep_alpha` asks for RGBA. With `box` (x, y, width, height in
    the upright original's pixels), the pixels are that crop, at the best resolution that fits `side`.
    Raises `LimitError` before any pixel is allocated, or `InvalidInputError`.
    """
    with opened(data) as pages:
        if (image := next(islice(pages, page, None), None)) is None:
            raise InvalidInputError(f"the file has no page {page + 1}")
        return _decode_page(image, side, keep_alpha, box)


def decode_with_detail(data: bytes | Path) -> tuple[Decoded, Array | None]:
    """`decode(data)`, and a large picture's uint8 grey too: at half its size, or less past 16 megapixels."""
    with opened(data) as pages:
        image = next(pages)
        size, decoded = image.size, _decode_page(image, WORKING_SIDE, False, None)
        if max(size) <= MAX_SIDE_WITHOUT_DETAIL:
            return decoded, None
        factor = max(2, math.ceil(math.sqrt(math.prod(size) / _MOST_DETAIL_PIXELS)))
        if image.size == size:  # the decoder has skipped nothing
            return decoded, _detail_of(image, max(size) // factor)
    with opened(data) as pages:
        image = next(pages)
        _draft(image, 1 / factor, "L")
        return decoded, _detail_of(image, math.ceil(max(size) / factor))


def decode_pages(data: bytes | Path, side: int = WORKING_SIDE, *, first: int = 0) -> Iterator[Decoded]:
    """Like `decode`, for each page of a TIFF. Any other picture has one page."""
    with opened(data) as pages:
        yield from (_decode_page(image, side, False, None) for image in islice(pages, first, None))


def count_pages(data: bytes | Path) -> int:
    """From the headers alone. A page that cannot be reached counts as the last, and fails to decode."""
    count = 0
    try:
        with opened(data) as pages:
            for _ in pages:
                count += 1
    except InvalidInputError:
        return count + 1
    return count


def from_array(
    array: Array,
    side: int = WORKING_SIDE,
    *,
    keep_alpha: bool = False,
    box: Sequence[float] | None = None,
) -> Decoded:
    """Like `decode`, for grey, RGB or RGBA pixels: uint8, uint16, bool, or floats in 0..1."""
    array = np.asarray(array)
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    mode = {(): "L", (3,): "RGB", (4,): "RGBA"}.get(array.shape[2:])
    if mode is None or array.ndim < 2 or array.size == 0:
        raise InvalidInputError(
            f"expected pixels as height x width, with 1, 3 or 4 channels last, but got shape {array.shape}"
        )
    height, width = array.shape[:2]
    check_dimensions(width, height, array.nbytes)
    x, y, w, h = checked_box(box, width, height)
    crop = _array_bytes(array)[y : y + h, x : x + w]
    return Decoded(np.array(_finished(crop, mode, side, keep_alpha, {}), order="C"), width, height, None)


def decoded_bytes(data: bytes | Path) -> int:
    """An estimate, from the headers, of the peak memory of decoding a page. 0 if it would be refused."""
    peak = 0
    with suppress(InvalidInputError), opened(data) as pages:
        for image in pages:
            _draft(image, WORKING_SIDE / max(image.size))
            peak = max(peak, peak_bytes(image))
    return peak


def checked_box(box: Sequence[float] | None, width: int, height: int) -> tuple[int, int, int, int]:
    """`box` in whole pixels, or the whole picture. It may stick out by the one pixel that rounding costs."""
    if box is None:
        return 0, 0, width, height
    x, y, w, h = _whole_pixels(box)
    left, top, right, bottom = max(x, 0), max(y, 0), min(x + w, width), min(y + h, height)
    if min(x, y, width - x - w, height - y - h) < -1 or left >= right or top >= bottom:
        raise InvalidInputError(
            f"the box {x},{y},{w},{h} (x, y, width, height) reaches outside the {width} x {height} picture"
        )
    return left, top, right - left, bottom - top


def _whole_pixels(box: Sequence[float]) -> list[int]:
    if len(box) != 4 or not all(map(math.isfinite, box)) or min(box[2:]) < 1:
        raise InvalidInputError(f"a box is x, y, width, height, at least one pixel in size, but got {box}")
    return [round(value) for value in box]


def _decode_page(image: Image.Image, side: int, keep_alpha: bool, box: Sequence[float] | None) -> Decoded:
    width, height = image.size
    scale = _draft(image, side / max(image.size if box is None else _whole_pixels(box)[2:]))
    image.load()
    orientation, captured = read_exif(image)
    if orientation.swap:
        width, height = height, width
    x, y, w, h = orientation.stored_box(checked_box(box, width, height), width, height)
    left, top = int(x * scale), int(y * scale)
    right = min(image.width, math.ceil((x + w) * scale))
    bottom = min(image.height, math.ceil((y + h) * scale))
    small = _reduced(_shallow(image), (left, min(top, bottom - 1), right, bottom), side)
    pixels = _finished(_as_array(small), small.mode, side, keep_alpha, image.info)
    return Decoded(np.require(orientation.upright(pixels), requirements=["C", "W"]), width, height, captured)


def _detail_of(image: Image.Image, side: int) -> Array:
    if image.mode != "L" or image.has_transparency_data:
        return cv2.cvtColor(_decode_page(image, side, False, None).pixels, cv2.COLOR_RGB2GRAY)
    grey = shrink(np.asarray(_reduced(image, (0, 0, *image.size), side)), side)
    return np.ascontiguousarray(read_exif(image)[0].upright(grey))


def _draft(image: Image.Image, scale: float, mode: str | None = None) -> float:
    """Let the decoder skip detail beyond `scale`, and check the limits. Returns the scale it will give."""
    width, height = image.size
    if peak_bytes(image) > MAX_DECODING_BYTES:
        scale = min(scale, math.sqrt(_MOST_DRAFTED_PIXELS / (width * height)))
    drafted = image.draft(mode, (max(1, int(width * scale)), max(1, int(height * scale))))
    check_dimensions(width, height, peak_bytes(image))
    return drafted[1][2] / width if drafted else 1


def _reduced(image: Image.Image, bounds: tuple[int, int, int, int], side: int) -> Image.Image:
    """The part within `bounds` as L, RGB, RGBA or CMYK, reduced by a whole factor to no less than `side`."""
    left, top, right, bottom = bounds
    width, height = right - left, bottom - top
    factor = max(1, max(width, height) // side)
    if factor == 1:
        return _plain(image if (width, height) == image.size else image.crop(bounds))
    # In bands, so that converting a huge picture never needs a second copy of it.
    rows = factor * max(1, BAND_PIXELS // (width * factor))
    bands = (image.crop((left, y, right, min(y + rows, bottom))) for y in range(top, bottom, rows))
    parts = [_plain(band).reduce(factor) for band in bands]
    size = parts[0].width, sum(part.height for part in parts)
    return Image.frombytes(parts[0].mode, size, b"".join(part.tobytes() for part in parts))


def _shallow(image: Image.Image) -> Image.Image:
    """Grey that is deeper than 8 bits, which Pillow would clip, scaled down."""
    if image.mode[0] not in "IF":
        return image
    samples = np.asarray(image)
    grey = Image.fromarray(eight_bit(samples))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(samples != image.info["transparency"]))
    return grey


def _plain(image: Image.Image) -> Image.Image:
    mode = (
        "RGBA" if image.has_transparency_data else {"1": "L", "L": "L", "CMYK": "CMYK"}.get(image.mode, "RGB")
    )
    return image if image.mode == mode else image.convert(mode)


def _as_array(image: Image.Image) -> Array:
    """RGB goes through one strip that stays in the cache: `np.array` would copy it whole three times."""
    if image.mode != "RGB":
        return np.asarray(image)
    width, height = image.size
    rows = max(1, _STRIP_PIXELS // width)
    rgb, strip = np.empty((height, width, 3), np.uint8), np.empty((rows, width, 4), np.uint8)
    window = Image.frombuffer("RGBX", (width, rows), strip, "raw", "RGBX", 0, 1).im
    for y in range(0, height, rows):
        window.paste(image.im, (0, -y, width, height - y))
        cv2.cvtColor(strip[: height - y], cv2.COLOR_RGBA2RGB, rgb[y : y + rows])
    return rgb


def _finished(pixels: Array, mode: str, side: int, keep_alpha: bool, info: Mapping[Any, Any]) -> Array:
    if mode != "RGBA":
        rgb = _in_srgb(shrink(pixels, side), mode, info)
        return cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA) if keep_alpha else rgb
    rgba = shrink_with_alpha(pixels, side)
    rgba = np.dstack([_in_srgb(rgba[..., :3], "RGB", info), rgba[..., 3]])
    return rgba if keep_alpha else onto(rgba, backdrop_for(rgba))


def _in_srgb(pixels: Array, mode: str, info: Mapping[Any, Any]) -> Array:
    """An HDR curve goes before an ICC profile, which goes before other coded colours."""
    profile, coded = info.get("icc_profile"), info.get(CODED_COLOUR)
    if coded and (coded[0] in (PQ, HLG) or not profile):
        return to_sdr(to_srgb(pixels, mode, None), *coded)
    return to_srgb(pixels, mode, profile)


def _array_bytes(array: Array) -> Array:
    if array.dtype.kind == "b" or (array.dtype.kind == "u" and array.itemsize <= 2):
        return eight_bit(array)
    if array.dtype.kind != "f":
        raise InvalidInputError(f"expected uint8, uint16, bool or float pixels, but got {array.dtype}")
    low, high = array.min(), array.max()
    if not -0.001 <= low <= high <= 1.001:  # resampling overshoots a little
        raise InvalidInputError(f"float pixels must lie in 0..1, but these run from {low:g} to {high:g}")
    return scaled(array, 1)
