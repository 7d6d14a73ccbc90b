"""From samples of any depth to 8 bits."""

from collections.abc import Callable, Iterator

import cv2
import numpy as np

from edgewise.imaging.hdr import light_to_srgb
from edgewise.vision.arrays import Array

BAND_PIXELS = 2_000_000
# Samples that span less than this share of black to white are measurements, like a thermal camera's.
_NARROW_RANGE = 1 / 8
_OVERSHOOT = 0.1  # of white: sharpening and resampling leave floats a little outside 0..1
_MOST_HIGHLIGHT = 16  # times white, in a float picture that is mostly below white


def eight_bit(samples: Array) -> Array:
    """Grey or RGB samples, with or without alpha last, scaled so that they can be seen."""
    if samples.dtype == np.uint8:
        return samples
    colour, alpha = _split(samples)
    black, white = _levels(colour)
    return _joined(_by_bands(colour, lambda band: (band - black) / (white - black)), alpha)


def scaled(samples: Array, white: float) -> Array:
    """Like `eight_bit`, where the file says which value is white."""
    return _by_bands(samples, lambda band: band / white)


def from_light(samples: Array, white: float = 1) -> Array:
    """Like `scaled`, for samples in proportion to light, which may be brighter than white."""
    colour, alpha = _split(samples)
    has_highlights = bool(np.nanmax(colour) > white * (1 + _OVERSHOOT))
    return _joined(_by_bands(colour, lambda band: light_to_srgb(band / white, has_highlights)), alpha)


def _levels(colour: Array) -> tuple[float, float]:
    """The values to show as black and as white."""
    if colour.dtype == bool:
        return 0, 1
    low, high = _extremes(colour)
    if colour.dtype.kind == "f" and high <= _MOST_HIGHLIGHT and np.mean(colour[::8, ::8] > 1) < 0.5:
        white = 1
    else:  # 16 bits often hold a sensor's 8, 10 or 12
        white = next((level for level in (255, 1023, 4095) if high <= level), 65535)
    if low < -_OVERSHOOT * white or high > 65535 or 0 < high - low < _NARROW_RANGE * white:
        return low, high if high > low else low + abs(low)
    return 0, white


def _extremes(colour: Array) -> tuple[float, float]:
    """The lowest and the highest value, apart from lone hot or dead pixels and from missing data."""
    low, high = np.inf, -np.inf
    for band in _bands(colour):
        band[~(np.abs(band) < 1e30)] = np.nan  # maps mark missing data with the largest float
        smooth = band if np.isnan(band).any() else cv2.medianBlur(band, 3)
        smooth = band if np.ptp(smooth) == 0 else smooth  # the lone pixels are the picture
        low, high = np.fmin(low, np.fmin.reduce(smooth, None)), np.fmax(high, np.fmax.reduce(smooth, None))
    return (float(low), float(high)) if low <= high else (0, 0)


def _bands(samples: Array) -> Iterator[Array]:
    """Copies as floats, a few rows at a time, so that a huge picture is never copied whole."""
    rows = max(1, BAND_PIXELS // samples[0].size)
    return (samples[y : y + rows].astype(np.float32, order="C") for y in range(0, len(samples), rows))


def _by_bands(samples: Array, to_unit_range: Callable[[Array], Array]) -> Array:
    pixels, top = np.empty(samples.shape, np.uint8), 0
    with np.errstate(all="ignore"):
        for band in _bands(samples):
            pixels[top : top + len(band)] = (np.nan_to_num(to_unit_range(band)).clip(0, 1) * 255).round()
            top += len(band)
    return pixels


def _split(samples: Array) -> tuple[Array, Array | None]:
    if samples.shape[2:] in ((2,), (4,)):
        return samples[..., :-1], samples[..., -1]
    return samples, None


def _joined(colour: Array, alpha: Array | None) -> Array:
    if alpha is None:
        return colour
    opaque = np.iinfo(alpha.dtype).max if alpha.dtype.kind in "iu" else 1
    return np.dstack([colour, scaled(alpha, opaque)])
