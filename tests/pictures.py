"""Small pictures that all differ, for tests of everything but vision."""

import io

import cv2
import numpy as np
import pillow_heif
from PIL import Image

from edgewise.imaging.working import encode_jpeg

pillow_heif.register_heif_opener()  # to write HEIC


def encoded(picture, format="PNG", **options):
    file = io.BytesIO()
    (picture if isinstance(picture, Image.Image) else Image.fromarray(picture)).save(file, format, **options)
    return file.getvalue()


def distance(a, b):
    return np.abs(np.asarray(a, int) - np.asarray(b, int)).mean()


def mosaic(seed, width=96, height=72):
    tiles = np.random.default_rng(seed).integers(0, 256, (6, 8, 3), dtype=np.uint8)
    return cv2.resize(tiles, (width, height), interpolation=cv2.INTER_NEAREST)


def mosaic_jpeg(seed, **size):
    return encode_jpeg(mosaic(seed, **size))


def write_mosaics(folder, count, first=0):
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{seed:04}.jpg" for seed in range(first, first + count)]
    for seed, path in enumerate(paths, first):
        path.write_bytes(mosaic_jpeg(seed))
    return paths


def stored_blobs(data, ending=""):
    return sorted((data / "blobs").glob(f"*/*{ending}"))


def arc(x, y, across, down, start=0, stop=360):
    return cv2.ellipse2Poly((x, y), (across, down), 0, start, stop, 10)


#: A drawing, as strokes.
CAT = [
    arc(200, 220, 130, 110),
    [(90, 160), (95, 50), (170, 113)],
    [(310, 160), (305, 50), (230, 113)],
    *(arc(x, 195, across, 14) for x in (150, 250) for across in (24, 5)),
    [(185, 240), (215, 240), (200, 260), (185, 240)],
    *(arc(x, 260, 22, 20, 0, 150 if x < 200 else 180) for x in (178, 222)),
    *([(200 + side * 50, 255), (200 + side * 185, y)] for side in (-1, 1) for y in (225, 260, 295)),
]


ODD_PICTURES = {
    "white": np.full((480, 640, 3), 255, np.uint8),
    "dot": np.full((1, 1, 3), 90, np.uint8),
    "strip": np.random.default_rng(0).integers(0, 256, (6, 640, 3), np.uint8),
    "noise": np.random.default_rng(1).integers(0, 256, (480, 640, 3), np.uint8),
}
