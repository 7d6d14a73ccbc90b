"""From HDR and wide-gamut signals to sRGB. Curves and primaries go by their numbers in ITU-T H.273."""

from functools import lru_cache

import numpy as np
from PIL import Image, ImageFilter

from edgewise.vision.arrays import Array

PQ, HLG = 16, 18
BT2020, DISPLAY_P3 = 9, 12

_TO_BT709 = {
    BT2020: [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]],
    DISPLAY_P3: [[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0982]],
}
_BT2020_LUMINANCE = (0.2627, 0.6780, 0.0593)
_PAPER_WHITE_NITS = 203  # ITU-R BT.2408
_HLG_PEAK_NITS, _HLG_SYSTEM_GAMMA = 1000, 1.2
# Light up to this share of paper white is kept. Lower leaves more room for highlights, and dims white.
_KNEE = 0.75
_TABLE_SIDE = 52  # a node at every fifth level


def to_sdr(rgb: Array, transfer: int, primaries: int) -> Array:
    """8-bit `rgb` as an ordinary screen should show it. Other curves than PQ and HLG are taken for sRGB's."""
    if transfer not in (PQ, HLG) and primaries not in _TO_BT709:
        return rgb
    return np.asarray(Image.fromarray(rgb).filter(_table(transfer, primaries)))


def light_to_srgb(light: Array, has_highlights: bool) -> Array:
    """From linear light, with white at 1 and any channels last, to sRGB's signal in 0..1."""
    light = (_roll_off(light) if has_highlights else light).clip(0, 1)
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


@lru_cache(maxsize=4)
def _table(transfer: int, primaries: int) -> ImageFilter.Color3DLUT:
    signal = np.indices([_TABLE_SIDE] * 3).reshape(3, -1)[::-1].T / (_TABLE_SIDE - 1)  # red changes fastest
    light = {PQ: _pq_light, HLG: _hlg_light}.get(transfer, _srgb_light)(signal)
    light = light @ np.transpose(_TO_BT709.get(primaries, np.eye(3)))
    shown = light_to_srgb(light, has_highlights=transfer in (PQ, HLG))
    return ImageFilter.Color3DLUT(_TABLE_SIDE, shown.astype(np.float32, order="C"))


def _srgb_light(signal: Array) -> Array:
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def _pq_light(signal: Array) -> Array:
    """The PQ EOTF of ITU-R BT.2100, with paper white at 1."""
    m1, m2, c1, c2, c3 = 0.1593017578125, 78.84375, 0.8359375, 18.8515625, 18.6875
    root = signal ** (1 / m2)
    return np.asarray((np.maximum(root - c1, 0) / (c2 - c3 * root)) ** (1 / m1) * 10_000 / _PAPER_WHITE_NITS)


def _hlg_light(signal: Array) -> Array:
    """The HLG EOTF of ITU-R BT.2100, with paper white at 1."""
    a, b, c = 0.17883277, 0.28466892, 0.55991073
    scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - c) / a) + b) / 12)
    gain = (scene @ _BT2020_LUMINANCE)[:, None] ** (_HLG_SYSTEM_GAMMA - 1)
    return np.asarray(scene * gain * _HLG_PEAK_NITS / _PAPER_WHITE_NITS)


def _roll_off(light: Array) -> Array:
    """Squeeze all that is above the knee in below white. The channels shrink together, which keeps hues."""
    peak = np.maximum(light.max(axis=-1, keepdims=True) if light.shape[-1] == 3 else light, _KNEE)
    excess = (peak - _KNEE) / (1 - _KNEE)
    return np.asarray(light * (_KNEE + (1 - _KNEE) * excess / (1 + excess)) / peak)
