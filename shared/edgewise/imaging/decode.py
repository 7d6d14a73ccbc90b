"""The one decoder for users' pictures, in ingestion and in queries."""

import math
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from edgewise.errors import InvalidInputError
from edgewise.imaging.colour import onto_white, shrink_with_alpha, to_bytes, to_srgb, white_level
from edgewise.imaging.exif import read_exif
from edgewise.imaging.opening import check_dimensions, file_size, opened
from edgewise.imaging.working import WORKING_SIDE, shrink
from edgewise.vision.arrays import Array

_BAND_PIXELS = 2_000_000
_SCRATCH_BYTES = 48_000_000
# Peak bytes for each pixel, a little above what `benchmarks/decoding.py memory` measures. Pillow itself holds
# four; these decoders keep whole copies of their own, and of the file.
_BYTES_PER_PIXEL = {"WEBP": 17, "AVIF": 12, "HEIF": 10, "TIFF": 12}


class Decoded(NamedTuple):
    pixels: Array
    """Upright uint8 RGB, or RGBA where the caller keeps alpha."""
    width: int
    """Of the whole upright original, like `height`."""
    height: int
    captured: datetime | None
    """The EXIF time: aware where EXIF gives an offset, and naive otherwise."""


def decode(
    data: bytes | Path,
    side: int = WORKING_SIDE,
    *,
    keep_alpha: bool = False,
    box: Sequence[float] | None = None,
) -> Decoded:
    """Decode a picture file, or an animation's first frame, to sRGB with a longer side of at most `side`.

    Transparent parts become white, unless `keep_alpha` asks for RGBA. With `box` (x, y, width, height in the
    upright original's pixels), the pixels are that crop, at the best resolution that fits `side`.
    Raises `LimitError` before any pixel is allocated, or `InvalidInputError`.
    """
    with opened(data) as image:
        width, height = image.size
        wanted = max(image.size if box is None else _whole_pixels(box)[2:])
        scale = _draft(image, side / wanted)
        image.load()
        orientation, captured = read_exif(image)
        if orientation.swap:
            width, height = height, width
        x, y, w, h = orientation.stored_box(checked_box(box, width, height), width, height)
        left, top = int(x * scale), int(y * scale)
        right = min(image.width, math.ceil((x + w) * scale))
        bottom = min(image.height, math.ceil((y + h) * scale))
        small = _reduced(image, (left, min(top, bottom - 1), right, bottom), side)
        pixels = _finished(np.asarray(small), small.mode, side, keep_alpha, image.info.get("icc_profile"))
    return Decoded(np.require(orientation.upright(pixels), requirements=["C", "W"]), width, height, captured)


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
    check_dimensions(width, height)
    x, y, w, h = checked_box(box, width, height)
    crop = array[y : y + h, x : x + w]
    if array.dtype != np.uint8:
        crop = to_bytes(crop, 0, _array_white(array))
    return Decoded(np.array(_finished(crop, mode, side, keep_alpha), order="C"), width, height, None)


def decoded_bytes(data: bytes | Path) -> int:
    """An estimate, from the header alone, of the peak memory of `decode(data)`. 0 if it would be refused."""
    try:
        with opened(data) as image:
            pixels = image.width * image.height
            if image.format in _BYTES_PER_PIXEL:
                peak = _BYTES_PER_PIXEL[image.format] * pixels + file_size(data)
            else:
                # A progressive JPEG keeps every coefficient, however small it is decoded.
                peak = 2 * len(image.getbands()) * pixels if image.info.get("progressive") else 0
                _draft(image, WORKING_SIDE / max(image.size))
                peak += 4 * image.width * image.height
            return peak + min(_SCRATCH_BYTES, 24 * pixels)
    except InvalidInputError:
        return 0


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


def _draft(image: Image.Image, scale: float) -> float:
    """Let the decoder skip detail beyond `scale`, where the format allows. Returns the scale it will give."""
    width, height = image.size
    drafted = image.draft(None, (max(1, int(width * scale)), max(1, int(height * scale))))
    return drafted[1][2] / width if drafted else 1


def _reduced(image: Image.Image, bounds: tuple[int, int, int, int], side: int) -> Image.Image:
    """The part within `bounds` as L, RGB, RGBA or CMYK, reduced by a whole factor to no less than `side`."""
    left, top, right, bottom = bounds
    width, height = right - left, bottom - top
    factor = max(1, max(width, height) // side)
    levels = _levels(image)
    if factor == 1:
        return _eight_bit(image if (width, height) == image.size else image.crop(bounds), levels)
    # In bands, so that converting a huge picture never needs a second copy of it.
    rows = factor * max(1, _BAND_PIXELS // (width * factor))
    bands = (image.crop((left, y, right, min(y + rows, bottom))) for y in range(top, bottom, rows))
    parts = [_eight_bit(band, levels).reduce(factor) for band in bands]
    size = parts[0].width, sum(part.height for part in parts)
    return Image.frombytes(parts[0].mode, size, b"".join(part.tobytes() for part in parts))


def _levels(image: Image.Image) -> tuple[float, float] | None:
    """The values of black and white in grey pictures deeper than 8 bits, which Pillow would clip."""
    if image.mode[0] not in "IF":
        return None
    low, high = math.inf, -math.inf
    rows = max(1, _BAND_PIXELS // image.width)
    for y in range(0, image.height, rows):
        band = np.asarray(image.crop((0, y, image.width, min(y + rows, image.height))))
        if (values := band[np.isfinite(band)]).size:
            low, high = min(low, float(values.min())), max(high, float(values.max()))
    if low >= 0 and high <= 65535:
        return 0, 1 if image.mode == "F" and high <= 1 else white_level(high)
    return low, high if high > low else low + abs(low)


def _eight_bit(image: Image.Image, levels: tuple[float, float] | None) -> Image.Image:
    if levels:
        samples = np.asarray(image)
        grey = Image.fromarray(to_bytes(samples, *levels))
        if "transparency" in image.info:
            grey.putalpha(Image.fromarray(samples != image.info["transparency"]))
        image = grey
    mode = (
        "RGBA" if image.has_transparency_data else {"1": "L", "L": "L", "CMYK": "CMYK"}.get(image.mode, "RGB")
    )
    return image if image.mode == mode else image.convert(mode)


def _finished(pixels: Array, mode: str, side: int, keep_alpha: bool, profile: object = None) -> Array:
    if mode != "RGBA":
        rgb = to_srgb(shrink(pixels, side), mode, profile)
        return cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA) if keep_alpha else rgb
    rgba = shrink_with_alpha(pixels, side)
    rgba = np.dstack([to_srgb(rgba[..., :3], "RGB", profile), rgba[..., 3]])
    return rgba if keep_alpha else onto_white(rgba)


def _array_white(array: Array) -> float:
    if array.dtype.kind == "b":
        return 1
    if array.dtype.kind == "u" and array.itemsize == 2:
        return white_level(array.max())
    if array.dtype.kind != "f":
        raise InvalidInputError(f"expected uint8, uint16, bool or float pixels, but got {array.dtype}")
    low, high = array.min(), array.max()
    if not -0.001 <= low <= high <= 1.001:  # resampling overshoots a little
        raise InvalidInputError(f"float pixels must lie in 0..1, but these run from {low:g} to {high:g}")
    return 1
