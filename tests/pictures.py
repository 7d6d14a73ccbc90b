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
