"""DINOv2-small, with a class token of its own for each box."""

import math
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from edgewise.networks.runner import Runner
from edgewise.networks.sources import WEIGHTS, Built, Published, Source
from edgewise.vision.arrays import Array, checked_rgb
from edgewise.vision.regions.pooling import box_coverage

SIZE = 384
PATCH_SIDE = 14
#: As many as in 224 x 224 pixels, but in the picture's own proportions.
PATCHES = 256
_MOST_OBLONG = 3
_TRAINED_SIDE = 37
_MEAN = 255 * np.array([0.485, 0.456, 0.406], np.float32)
_DEVIATION = 255 * np.array([0.229, 0.224, 0.225], np.float32)
_UNSEEN = -1e4


def _write_graph(weights: Path, path: Path) -> None:
    from safetensors.numpy import load_file

    from edgewise.networks.dinov2_graph import build_graph  # only the first run pays for loading onnx

    path.write_bytes(build_graph(load_file(weights)))


SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
DINOV2_SMALL = Source(
    name="facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    files={WEIGHTS: Published(SHA256, 88_249_960)},
    alternative="--profile classic, which needs no download",
)
GRAPH = Built(DINOV2_SMALL, "1.onnx", _write_graph)


class Tokens(NamedTuple):
    """The result of one pass, in float32."""

    #: The embedding of the whole picture.
    whole: Array
    #: An embedding for each box, comparable with that of a picture which shows nothing else.
    boxes: Array
    #: rows x columns x size: the features of a grid of patches that covers the picture.
    patches: Array


class Dinov2:
    def __init__(self, graph: Path) -> None:
        self._run = Runner(graph)

    def __call__(self, rgb: Array, boxes: Array | None = None, patches: int = PATCHES) -> Tokens:
        """One pass on the calling thread. `boxes` are N x 4: x, y, width and height, as fractions."""
        boxes = np.zeros((0, 4)) if boxes is None else boxes
        rows, columns = _grid(len(checked_rgb(rgb)), rgb.shape[1], patches)
        inputs = {
            "patches": _patches(rgb, rows, columns)[None],
            "down": _resampling(rows),
            "across": _resampling(columns),
            "copies": np.zeros((1, 1 + len(boxes), 1), np.float32),
            "attention": _attention(box_coverage(boxes, rows, columns))[None, None],
        }
        whole, parts, grid = np.split(self._run(**inputs)[0][0], [1, 1 + len(boxes)])
        return Tokens(whole[0], parts, grid.reshape(rows, columns, SIZE))


def _grid(height: int, width: int, patches: int) -> tuple[int, int]:
    rows = round(math.sqrt(patches * min(max(height / width, 1 / _MOST_OBLONG), _MOST_OBLONG)))
    return rows, round(patches / rows)


def _patches(rgb: Array, rows: int, columns: int) -> Array:
    size = columns * PATCH_SIDE, rows * PATCH_SIDE
    resized = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA if len(rgb) > size[1] else cv2.INTER_CUBIC)
    pixels = (resized.astype(np.float32) - _MEAN) / _DEVIATION
    return pixels.reshape(rows, PATCH_SIDE, columns, -1).swapaxes(1, 2).reshape(rows * columns, -1)


def _resampling(count: int) -> Array:
    """The matrix that takes a line of the trained positions to `count`, bicubically."""
    identity = np.eye(_TRAINED_SIDE, dtype=np.float32)
    return cv2.resize(identity, (_TRAINED_SIDE, count), interpolation=cv2.INTER_CUBIC)


def _attention(coverage: Array) -> Array:
    """Each box's token sees itself and its share of each patch, and no other token sees it.

    So it sums its box up as the class token does the picture, and leaves the rest of the pass as it was.
    """
    boxes, patches = coverage.shape
    own = np.arange(1, 1 + boxes)
    logits = np.zeros((1 + boxes + patches,) * 2, np.float32)
    logits[:, own] = logits[own] = _UNSEEN
    logits[own, own] = 0
    logits[own, 1 + boxes :] = np.log(coverage, out=np.full_like(coverage, _UNSEEN), where=coverage > 0)
    return logits
