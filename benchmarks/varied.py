"""Any number of pictures that no index has seen.

Picture n is a photo of the retrieval sets or of BSDS500, cropped at random to 55 to 100% of each side, turned
by up to 12 degrees, mirrored half of the time, relit, tinted and recompressed, all seeded by n.
"""

from functools import cache

import cv2
import numpy as np

from benchmarks.common import DATA, SCRATCH, read_rgb
from edgewise.imaging.working import encode_jpeg, shrink


@cache
def originals():
    return sorted([*DATA.glob("*/photos/**/*.jpg"), *DATA.glob("bsds500/images/*/*.jpg")])


def varied(number):
    random = np.random.default_rng(number)
    rgb = shrink(read_rgb(originals()[random.integers(len(originals()))]), 500)
    height, width = rgb.shape[:2]
    size = (random.uniform(0.55, 1, 2) * (width, height)).astype(int)
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), random.uniform(-12, 12), 1)
    turn[:, 2] -= random.random(2) * ((width, height) - size)
    rgb = cv2.warpAffine(rgb, turn, size.tolist(), borderMode=cv2.BORDER_REFLECT)
    curves = 255 * np.linspace(0, 1, 256)[:, None] ** (
        random.uniform(0.7, 1.4) * random.uniform(0.85, 1.15, 3)
    )
    rgb = cv2.LUT(cv2.flip(rgb, 1) if random.random() < 0.5 else rgb, curves.astype(np.uint8)[None])
    return encode_jpeg(rgb, int(random.integers(70, 90)))


def varied_files(count):
    (folder := SCRATCH / "varied").mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{number}.jpg" for number in range(count)]
    for number, path in enumerate(paths):
        path.write_bytes(varied(number))
    return paths
