"""DINOv2-small, with a class token of its own for each box."""

import math
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from edgewise.models import shipped_model
from edgewise.networks.runner import Runner
from edgewise.networks.sources import WEIGHTS, Built, Published, Source
from edgewise.vision.arrays import Array, checked_rgb
from edgewise.vision.regions.pooling import box_coverage

SIZE = 384
PATCH_SIDE = 14
_MOST_OBLONG = 3
_TRAINED_SIDE = 37
_WHOLE = np.array([[0, 0, 1, 1]])


def _write_graph(weights: Path, path: Path) -> None:
    from safetensors.numpy import load_file

    from edgewise.networks.dinov2_graph import build_graph  # only the first run pays for loading onnx

    path.write_bytes(build_graph(load_file(weights), shipped_model("network_ranges")))


SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
DINOV2_SMALL = Source(
    name="facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    files={WEIGHTS: Published(SHA256, 88_249_960)},
    alternative="--profile classic, which needs no download",
)
GRAPH = Built(DINOV2_SMALL, "2.onnx", _write_graph)


class Effort(NamedTuple):
    """Less of either makes a pass quicker, and takes its result further from the published network's."""

    #: About so many patches cover the picture, in its own proportions.
    patches: int
    #: Halfway, they merge into this share of their number.
    kept_share: float = 1.0


#: As many patches as in 224 x 224 pixels.
FULL_EFFORT = Effort(patches=256)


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

    def __call__(self, rgb: Array, boxes: Array | None = None, effort: Effort = FULL_EFFORT) -> Tokens:
        """One pass on the calling thread. `boxes` are N x 4: x, y, width and height, as fractions."""
        rows, columns = _grid(checked_rgb(rgb), effort.patches)
        tokens = self._run(**self.inputs(rgb, boxes, effort))[0][0]
        whole, parts, grid = np.split(tokens, [1, -rows * columns])
        return Tokens(whole[0], parts, grid.reshape(rows, columns, SIZE))

    @staticmethod
    def inputs(rgb: Array, boxes: Array | None = None, effort: Effort = FULL_EFFORT) -> dict[str, Array]:
        rows, columns = _grid(rgb, effort.patches)
        return {
            "patches": _patches(rgb, rows, columns)[None],
            "down": _resampling(rows),
            "across": _resampling(columns),
            "coverage": box_coverage(_WHOLE if boxes is None else np.vstack([_WHOLE, boxes]), rows, columns),
            "kept": np.array([round(effort.kept_share * rows * columns)], np.float32),
        }


def _grid(rgb: Array, patches: int) -> tuple[int, int]:
    height, width = rgb.shape[:2]
    rows = round(math.sqrt(patches * min(max(height / width, 1 / _MOST_OBLONG), _MOST_OBLONG)))
    return rows, round(patches / rows)


def _patches(rgb: Array, rows: int, columns: int) -> Array:
    size = columns * PATCH_SIDE, rows * PATCH_SIDE
    resized = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA if len(rgb) > size[1] else cv2.INTER_CUBIC)
    pixels = resized.reshape(rows, PATCH_SIDE, columns, -1).swapaxes(1, 2).reshape(rows * columns, -1)
    return pixels.astype(np.float32)


def _resampling(count: int) -> Array:
    """The matrix that takes a line of the trained positions to `count`, bicubically."""
    identity = np.eye(_TRAINED_SIDE, dtype=np.float32)
    return cv2.resize(identity, (_TRAINED_SIDE, count), interpolation=cv2.INTER_CUBIC)
