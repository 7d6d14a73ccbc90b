"""The edits that make a copy of a picture. Each takes RGB and a seeded generator."""

import cv2
import numpy as np

from benchmarks.crops import make_copy


def brightened(rgb, random):
    if random.integers(2):
        return cv2.convertScaleAbs(rgb, alpha=random.uniform(1.15, 1.4))
    return cv2.LUT(rgb, (255 * np.linspace(0, 1, 256) ** random.uniform(0.6, 0.85)).astype(np.uint8))


def grey(rgb, random):
    return cv2.cvtColor(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)


def turned(rgb, random):
    return np.ascontiguousarray(np.rot90(rgb, random.integers(1, 4)))


def straightened(rgb, random):
    """Turned by a few degrees, and either enlarged to fill the frame or left with black corners."""
    height, width = rgb.shape[:2]
    degrees = random.uniform(1, 6) * random.choice([-1, 1])
    zoom = 1 + random.integers(2) * np.radians(abs(degrees)) * max(width / height, height / width)
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, zoom)
    return cv2.warpAffine(rgb, turn, (width, height), flags=cv2.INTER_CUBIC)


def mirrored(rgb, random):
    return np.ascontiguousarray(rgb[:, ::-1])


def square(rgb, random):
    """From the middle half of the time, and otherwise from anywhere."""
    side = min(rgb.shape[:2])
    place = 0.5 if random.integers(2) else random.uniform()
    top, left = (place * np.subtract(rgb.shape[:2], side)).astype(int)
    return np.ascontiguousarray(rgb[top : top + side, left : left + side])


EDITS = {"resized": make_copy} | {
    edit.__name__: edit for edit in (brightened, grey, turned, straightened, mirrored, square)
}
