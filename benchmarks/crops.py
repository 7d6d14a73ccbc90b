"""Copies made from any photo, with a seeded generator."""

import cv2
import numpy as np

from edgewise.imaging.working import decode_working, encode_jpeg
from edgewise.vision.boxes import overlaps


def recompress(rgb, quality):
    return decode_working(encode_jpeg(rgb, int(quality)))


def rescale(rgb, scale):
    interpolation = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    return cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=interpolation)


def make_copy(rgb, random):
    """`rgb` with up to 6% cut from each side (half of the time), resized and recompressed."""
    height, width = rgb.shape[:2]
    left, right, top, bottom = random.uniform(0, 0.06, 4) * random.integers(2)
    cut = rgb[
        int(top * height) : height - int(bottom * height), int(left * width) : width - int(right * width)
    ]
    return recompress(rescale(cut, random.uniform(0.4, 1.2)), random.uniform(30, 90))


def overlap(a, b):
    """The intersection over union of two boxes."""
    return float(overlaps(np.array([a], float), np.array([b], float))[0, 0])
