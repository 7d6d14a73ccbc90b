"""Ordinary pictures as HDR signals, by ITU-R BT.2100 and BT.2087, with white at 203 nits."""

import numpy as np

BT709_TO_BT2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])


def linear(rgb):
    signal = rgb / 255
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def as_pq(rgb, white=203):
    power = (linear(rgb) @ BT709_TO_BT2020.T * white / 10_000) ** (2610 / 16384)
    return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)


def as_hlg(rgb):
    shown = linear(rgb) @ BT709_TO_BT2020.T * 0.203 + 1e-9
    scene = shown * (shown @ [0.2627, 0.6780, 0.0593])[..., None] ** (-0.2 / 1.2)
    logarithmic = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), logarithmic)


def sixteen_bit(signal):
    return (signal * 65535).round().astype(np.uint16)
