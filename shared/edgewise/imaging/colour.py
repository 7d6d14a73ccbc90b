"""From any colour profile and transparency to sRGB."""

import io
from functools import lru_cache

import cv2
import numpy as np
from PIL import Image, ImageCms

from edgewise.imaging.working import shrink
from edgewise.vision.arrays import Array

_UNNOTICEABLE_LEVELS = 2
# Within this many levels of its backdrop, a colour cannot be made out.
_FAINT_LEVELS = 40
# A picture needs another backdrop when this share of it, and of its outline, would be lost.
_LOST_SHARE = 0.25


def shrink_with_alpha(pixels: Array, side: int) -> Array:
    """Like `shrink`, for RGBA: the colour of invisible pixels must not bleed into their neighbours."""
    if max(pixels.shape[:2]) <= side:
        return pixels
    return cv2.cvtColor(shrink(cv2.cvtColor(pixels, cv2.COLOR_RGBA2mRGBA), side), cv2.COLOR_mRGBA2RGBA)


def onto(rgba: Array, backdrop: str) -> Array:
    picture = Image.fromarray(rgba)
    canvas = Image.new("RGB", picture.size, backdrop)
    canvas.paste(picture, mask=picture)
    return np.asarray(canvas)


def backdrop_for(rgba: Array) -> str:
    """White, unless the picture would vanish on it: then black, or grey if it would vanish on both."""
    red, green, blue, alpha = cv2.split(rgba)
    outline = cv2.subtract(alpha, cv2.erode(alpha, np.ones((3, 3), np.uint8)))

    def is_lost(faint: Array) -> bool:
        return all(part[faint].sum() > _LOST_SHARE * part.sum() for part in (outline, alpha))

    if not is_lost(cv2.min(cv2.min(red, green), blue) > 255 - _FAINT_LEVELS):
        return "white"
    return "grey" if is_lost(cv2.max(cv2.max(red, green), blue) < _FAINT_LEVELS) else "black"


def to_srgb(pixels: Array, mode: str, profile: object) -> Array:
    """RGB from `pixels` in Pillow's `mode` (L, RGB or CMYK), by their ICC `profile` if it is a usable one."""
    transform = _transform(profile, mode) if isinstance(profile, bytes) else None
    if mode == "RGB" and transform is None:
        return pixels
    image = Image.frombytes(mode, pixels.shape[1::-1], pixels.tobytes())
    return np.asarray(transform.apply(image) if transform else image.convert("RGB"))


@lru_cache(maxsize=16)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """The way from `profile` to sRGB. None if it is broken, or changes nothing, as most photos' do."""
    try:
        transform = ImageCms.buildTransform(io.BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB")
    except ImageCms.PyCMSError:
        return None
    probe = Image.frombytes(mode, (256, 1), np.random.default_rng(0).bytes(256 * 4))
    change = cv2.absdiff(np.asarray(transform.apply(probe)), np.asarray(probe.convert("RGB")))
    return transform if change.max() > _UNNOTICEABLE_LEVELS else None
